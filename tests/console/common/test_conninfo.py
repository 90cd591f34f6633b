import psycopg
import pytest

from console.common.conninfo import control_conninfo, control_parameters, is_well_formed


def test_the_url_has_the_last_word():
    parameters = control_parameters("postgresql://there/db?tcp_user_timeout=9&sslmode=verify-full")
    assert (parameters["tcp_user_timeout"], parameters["sslmode"]) == ("9", "verify-full")


def test_the_servers_options_are_added_to_those_of_the_url(postgres):
    url = postgres.create_database() + "&options=-c%20work_mem%3D7MB"
    query = "SELECT name FROM pg_settings WHERE source = 'client'"
    with psycopg.connect(control_conninfo(url)) as connection:
        assert {"work_mem", "tcp_user_timeout"} <= {name for (name,) in connection.execute(query)}


@pytest.mark.parametrize(
    "password", ["hu/sh", "12/sh", "/sh", "hu@sh", "hu@s/h", "hu@@sh", "hu@s?h", "hu%sh"]
)
def test_a_password_that_libpq_would_take_apart(password):
    assert not is_well_formed(f"postgresql://me:{password}@there/db")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql:///ringside",
        "postgresql://me@/db?host=/run/user@1",
        "postgresql://me:h%2Fu%40s#h@one:5432,two,[::1]:5433/db?target_session_attrs=read-write",
        "host=@abstract password=hu/s@h",
    ],
)
def test_sockets_lists_of_hosts_and_connection_strings_are_well_formed(url):
    assert is_well_formed(url)
