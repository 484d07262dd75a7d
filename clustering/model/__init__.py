"""What goes in, what comes out, what is stored, and the settings and recipe that steer it."""
