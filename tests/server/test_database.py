from django.db import connection


def test_the_embedded_database_is_postgresql_18_with_pgvector_and_unicode_case(db):
    with connection.cursor() as cursor:
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        cursor.execute("SELECT lower('ÄÖ'), '[0,3]'::vector <-> '[4,0]', current_setting('listen_addresses')")
        assert cursor.fetchone() == ("äö", 5, "")
    assert connection.pg_version // 10000 == 18
