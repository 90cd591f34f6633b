from console.designer.model.design import Sample


def samples(entity: str, names: str, *rows: tuple[str | float, ...]) -> tuple[Sample, ...]:
    """One sample for each row, whose values are those of the attributes in `names`."""
    return tuple(
        Sample(
            entity,
            {
                name: {"S": value} if isinstance(value, str) else {"N": str(value)}
                for name, value in zip(names.split(), row, strict=True)
            },
        )
        for row in rows
    )
