"""The files that Terraform itself would read in a folder."""

from pathlib import Path

_CONFIGURATION = ("*.tf", "*.tf.json", "*.tofu")
_VALUES = ("terraform.tfvars", "terraform.tfvars.json", "*.auto.tfvars", "*.auto.tfvars.json")


def design_files(path: Path) -> list[Path]:
    """Just the path, unless it is such a folder. Values in later files win."""
    if not any(any(path.glob(pattern)) for pattern in _CONFIGURATION):
        return [path]
    found = (each for pattern in (*_CONFIGURATION, *_VALUES) for each in sorted(path.glob(pattern)))
    return [each for each in found if each.is_file() and not each.name.startswith(".")] or [path]
