import pytest
from kombu import Connection
from redis import Redis

from sightword.errors import InvalidRequest
from sightword.runtime.settings import WorkerConfig


@pytest.fixture
def environment(monkeypatch):
    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"SIGHTWORD_{name}", value)

    set_variables(S3_URL="http://minio:9000", S3_ACCESS_KEY="a", S3_SECRET_KEY="hidden")
    set_variables(REDIS_URL="redis://redis:6379/2", REDIS_PASSWORD="", THREADS="")
    return set_variables


def test_an_empty_variable_takes_the_default(environment):
    config = WorkerConfig.load()
    assert (config.threads, config.broker_url) == (None, "redis://redis:6379/2")
    assert "hidden" not in repr(config)


def test_an_error_names_each_variable_and_shows_no_value(environment):
    environment(S3_URL="", REDIS_URL="http://:hidden@redis", THREADS="0")
    with pytest.raises(InvalidRequest) as raised:
        WorkerConfig.load()
    for name in ("S3_URL", "REDIS_URL", "THREADS"):
        assert f"SIGHTWORD_{name}: " in str(raised.value)
    assert "hidden" not in str(raised.value)


def test_keys_come_as_a_pair_or_give_way_to_a_role(environment):
    environment(S3_SECRET_KEY="")
    with pytest.raises(InvalidRequest, match="or neither to use a role"):
        WorkerConfig.load()
    environment(S3_ACCESS_KEY="")
    assert WorkerConfig.load().s3_access_key is None


def test_a_bucket_in_the_address_is_refused_rather_than_ignored(environment):
    environment(S3_URL="https://s3.example.com/photos")
    with pytest.raises(InvalidRequest, match=r"SIGHTWORD_S3_URL: .*SIGHTWORD_S3_BUCKET"):
        WorkerConfig.load()


def test_any_redis_password_reaches_both_clients_whole(environment):
    environment(
        REDIS_URL="redis://user@redis:6379/2", REDIS_PASSWORD=(password := "a/b@c:%41#?; é")
    )
    url = WorkerConfig.load().broker_url
    options = Redis.from_url(url).connection_pool.connection_kwargs
    assert (options["username"], options["password"], options["db"]) == ("user", password, 2)
    assert Connection(url).password == password
