"""What people see on a terminal. `rich` is imported only when there is one."""
