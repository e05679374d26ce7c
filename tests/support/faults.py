"""Faults that a test puts into a board of its own."""

from contextlib import asynccontextmanager


@asynccontextmanager
async def refusing_writes(app, table):
    """The database refuses new and changed rows of one table."""

    async def execute(sql):
        async with app.board.database.transaction() as connection:
            await connection.execute(sql)

    await execute(
        f"CREATE TRIGGER fault BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'full'); END"
    )
    yield
    await execute("DROP TRIGGER fault")
