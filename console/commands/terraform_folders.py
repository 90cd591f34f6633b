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


def as_var_file(path: Path) -> Path:
    """Terraform takes a `-var-file` of any name, but an upload is known for one by its ending."""
    if path.name.endswith((".tfvars", ".tfvars.json")):
        return path
    return Path(f"{path.stem}.tfvars.json" if path.suffix == ".json" else f"{path.name}.tfvars")
