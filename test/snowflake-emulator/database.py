"""fakesnow and its DuckDB, set up to stay off the network and to keep 38-digit integers."""

from collections.abc import Sequence

import duckdb
from fakesnow import info_schema, transforms
from fakesnow.instance import FakeSnow
from fakesnow.variables import Variables
from sqlglot import Expr, exp

from errors import SnowflakeError, missing

NO_DOWNLOADS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# Instants are stored, and shown, in UTC.
TIME_ELEMENTS = {"YYYY-MM-DD": "%Y-%m-%d", "HH24:MI:SS": "%H:%M:%S", "FF6": "%f", "TZH:TZM": "+00:00"}


def start_fakesnow(database: str, schema: str) -> FakeSnow:
    connect = duckdb.connect
    duckdb.connect = lambda database, config: connect(database, config=config | NO_DOWNLOADS)
    transforms.integer_precision = _widen_integers
    # Its record of VARCHAR lengths breaks on a name with an apostrophe.
    transforms.extract_text_length = lambda node: node
    # It would sum decimals as doubles.
    transforms.numeric_agg_implicit_cast = lambda node: node
    # fakesnow takes any $word for a session variable, even between quotes.
    Variables.inline_variables = lambda _self, sql: sql
    # Its catalog lacks this column of Snowflake's.
    info_schema.SQL_CREATE_GLOBAL_INFORMATION_SCHEMA_COLUMNS_VIEW = (
        info_schema.SQL_CREATE_GLOBAL_INFORMATION_SCHEMA_COLUMNS_VIEW.replace(
            "COLLATION_NAME,", "IF(columns.data_type LIKE 'TIME%', 9, NULL) AS DATETIME_PRECISION, COLLATION_NAME,"
        )
    )

    fakesnow = FakeSnow()
    fakesnow.connect(database, schema).close()
    # As in Snowflake, naming a database or schema at login does not create it.
    fakesnow.create_database_on_connect = fakesnow.create_schema_on_connect = False
    return fakesnow


def _widen_integers(node: Expr) -> Expr:
    if isinstance(node, exp.DataType) and node.is_type(*exp.DataType.INTEGER_TYPES):
        return exp.DataType.build("DECIMAL(38, 0)")
    return node


def _format_text(node: Expr) -> Expr:
    """TO_VARCHAR with the format models that fakesnow lacks."""
    model = node.args.get("format") if isinstance(node, (exp.ToChar, exp.TimeToStr)) else None
    if model is None:
        return node
    if model.name.endswith("EE"):
        digits = exp.Literal.string(f"%+.{model.name.count('9') - 1}E")
        return exp.Anonymous(this="printf", expressions=[digits, node.this])
    pattern = model.name.replace('"', "")
    for element, code in TIME_ELEMENTS.items():
        pattern = pattern.replace(element, code)
    return exp.Anonymous(this="strftime", expressions=[node.this, exp.Literal.string(pattern)])


def quoted(*name: str) -> str:
    return ".".join(exp.to_identifier(part, quoted=True).sql() for part in name)


def identifier_names(table: exp.Table) -> tuple[str, ...]:
    return tuple(part.name if part.quoted else part.name.upper() for part in table.parts)


class Database:
    """One login's view of the data."""

    def __init__(self, fakesnow: FakeSnow, database: str | None, schema: str | None):
        self.connection = fakesnow.connect(database, schema)
        self.duck = self.connection._duck_conn

    def full_name(self, parts: Sequence[str]) -> tuple[str, ...]:
        if len(parts) < 3 and not self.connection.database_set:
            raise SnowflakeError("090105", "This session does not have a current database.")
        if len(parts) < 2 and not self.connection.schema_set:
            raise SnowflakeError("090106", "This session does not have a current schema.")
        return (self.connection.database, self.connection.schema)[: 3 - len(parts)] + tuple(parts)

    def require_schema(self, database: str, schema: str) -> None:
        query = "SELECT 1 FROM duckdb_schemas() WHERE database_name = ? AND schema_name = ?"
        if not self.duck.execute(query, [database, schema]).fetchall():
            raise missing("Schema", f"{database}.{schema}")

    def qualify(self, statement: Expr) -> Expr:
        """Names the database, since DuckDB finds schema.table ambiguous when a database has the schema's name."""
        self.connection.cursor().check_db_and_schema(statement)
        for table in statement.find_all(exp.Table):
            if table.db and not table.catalog:
                table.set("catalog", exp.to_identifier(self.connection.database, quoted=True))
        return statement

    def translate(self, statement: Expr) -> Expr:
        """Rewrites Snowflake's SQL as DuckDB's."""
        return self.connection.cursor()._transform(self.qualify(statement).transform(_format_text), None)

    def run(self, translated: Expr) -> list[tuple]:
        return self.duck.execute(translated.sql(dialect="duckdb")).fetchall()
