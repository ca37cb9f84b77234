"""Which model a project uses, and who may make Lorebook fetch one."""

from pathlib import Path

from lorebook.errors import LorebookError
from lorebook.library import config
from lorebook.library.project import Project
from lorebook.vectors import install, manifest


def choose(project: Project, name: str | None, unasked: bool) -> str:
    personal = project.home / "config.toml"
    if name is None:
        name = project.config.model
        # A cloned repository must not be able to make `init` download, or read a folder, of its choosing.
        trusted = name in (config.DEFAULT_MODEL, config.NO_MODEL, config.load(personal).model)
        if unasked and not trusted and not manifest.read(project.home, name):
            raise LorebookError(
                f"This repository asks for the model {name}, which is fetched only on request."
            )
        _install(project, name)
        return name
    is_local = name == config.NO_MODEL or install.is_folder(name)
    if is_local and name != config.NO_MODEL:
        name = str(Path(name).expanduser().resolve())
    _install(project, name)
    # A folder means something only on this machine; a name is a choice for the whole team.
    if not is_local and project.initialised:
        config.store(project.library.path("config.toml"), "model", name)
    if project.config.model != name:
        config.store(personal, "model", name)
    return name


def _install(project: Project, name: str) -> None:
    if name != config.NO_MODEL:
        with project.lock(project.personal):
            install.install(project.home, name)
