import psycopg

from console.conninfo import control_conninfo, control_parameters


def test_the_url_has_the_last_word():
    parameters = control_parameters("postgresql://there/db?tcp_user_timeout=9&sslmode=verify-full")
    assert (parameters["tcp_user_timeout"], parameters["sslmode"]) == ("9", "verify-full")


def test_the_servers_options_are_added_to_those_of_the_url(postgres):
    url = postgres.create_database() + "&options=-c%20work_mem%3D7MB"
    query = "SELECT name FROM pg_settings WHERE source = 'client'"
    with psycopg.connect(control_conninfo(url)) as connection:
        assert {"work_mem", "tcp_user_timeout"} <= {name for (name,) in connection.execute(query)}
