"""What the tests need of a forge. `lead` owns the repository, `dev` and `mate` can write, and `passerby` cannot."""

from abc import ABC, abstractmethod
from pathlib import Path

from project import Json, Project, commit, git


def ci_log(repository: Path, sha: str) -> list[str]:
    """Empty if the commit passes."""
    files = git(repository, "ls-tree", "--name-only", sha).split()
    plain = [name for name in files if "." not in name]
    bad = [name for name in plain if git(repository, "show", f"{sha}:{name}") in ("bad", "hopeless")]
    noise = [f"step {number}" for number in range(500)]
    return [*noise, *(f"\x1b[31mFAILED\x1b[0m: {name} is bad" for name in bad)] if bad else []


class Host(ABC):
    token = ""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @abstractmethod
    def create(self, source: Path) -> None:
        """Makes a repository of that one's `main`, and protects the branch."""

    @abstractmethod
    def clone(self, project: Project, *options: str) -> None:
        """Logs `dev` in too."""

    @abstractmethod
    def fork(self, project: Project) -> None:
        """As `passerby`, with the remotes `origin` and `upstream`."""

    @abstractmethod
    def mates_remote(self) -> str: ...

    @abstractmethod
    def pulls(self) -> list[Json]:
        """Oldest first, each with number, title, body, state, merged and head.ref."""

    @abstractmethod
    def review(self, number: int, user: str, text: str, path: str, asks_for_changes: bool = False) -> None: ...

    @abstractmethod
    def merge(self, number: int, message: str) -> bool:
        """A squash by a person, if the forge allows it."""

    @abstractmethod
    def close_pull(self, number: int) -> None: ...

    @abstractmethod
    def add_issue(self, title: str, body: str, label: str) -> int: ...

    @abstractmethod
    def is_issue_closed(self, number: int) -> bool: ...

    @abstractmethod
    def set_down(self, is_down: bool) -> None: ...

    def push_as_mate(self, branch: str, files: dict[str, str]) -> str:
        clone = self.folder / f"mate-{len(list(self.folder.glob('mate-*')))}"
        git(self.folder, "clone", "--quiet", "--branch", branch, self.mates_remote(), str(clone))
        commit(clone, files, "A mate's addition")
        git(clone, "push", "--quiet")
        return git(clone, "rev-parse", "HEAD")
