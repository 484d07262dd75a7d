"""A connection to Redis, as commands need it that would rather not load the store."""

from redis import Redis, RedisCluster, RedisError
from redis.exceptions import RedisClusterException

REDIS_ERRORS = (RedisError, RedisClusterException, OSError)
Client = Redis | RedisCluster
