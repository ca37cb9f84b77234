"""What the API takes. Each model both validates a request and describes it."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from lorebook.entry import schema
from lorebook.entry.spec import FIELDS
from lorebook.errors import Refused


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


Text = Annotated[str, AfterValidator(_without_nul)]
Name = Annotated[str, Field(max_length=1000), AfterValidator(_without_nul)]
Digest = Annotated[Name, Field(description="From the entry as it was read. If it has changed since: 409.")]


class Nothing(BaseModel):
    pass


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Paging(_Strict):
    offset: int = Field(0, ge=0, le=1_000_000)
    limit: int = Field(50, ge=1, le=1000)


class Browsing(Paging):
    query: Name = ""
    state: Name = ""
    type: Name = ""
    role: Name = ""
    library: Name = ""


class _Fields(BaseModel):
    """Further keys are an entry's fields, which Lorebook's own validator checks."""

    model_config = ConfigDict(
        extra="allow",
        json_schema_extra=lambda made: made["properties"].update(
            schema.front_matter_schema()["properties"] | made["properties"]
        ),
    )

    @property
    def fields(self) -> dict[str, Any]:
        given = self.model_extra or {}
        if unknown := [f"`{name}` is not a field of an entry." for name in given if name not in FIELDS]:
            raise Refused(unknown)
        return given


class NewEntry(_Fields):
    agent: Name = Field("", description="The agent that proposes it, which is held to an agent's rules.")


class Changes(_Fields):
    digest: Digest | None = None


class Comment(_Strict):
    text: Text


class Reason(_Strict):
    reason: Text = ""


class Approval(_Strict):
    digest: Digest | None = None


class Rejection(Approval, Reason):
    pass


class Recall(_Strict):
    query: Annotated[Text, Field(min_length=1)]
    limit: int = Field(10, ge=1, le=1000)
    lexical: bool = False
    raw: bool = Field(False, description="Search captured sources instead.")
    type: Name = ""
    role: Name = ""
    library: Name = ""
    domain: Name = ""
    language: Name = ""
    path: Name = ""


class Context(_Strict):
    role: Name = ""
    budget: int | None = Field(None, ge=0, le=1_000_000)


class Preview(_Strict):
    agent: Name
    file: Name = ""
    prompt: Text = ""


class Check(_Strict):
    paths: list[Name] = Field([], description="By default, the whole workspace.")
    staged: bool = False
    since: Name | None = None


class _Edit(BaseModel):
    file: Annotated[Name, Field(min_length=1, description="Within the workspace. It gives the language.")]
    original: Text = Field(description="The code before the agent's edit.")
    agent_id: Name = ""


class EditRejected(_Edit):
    proposed: Text


class EditModified(_Edit):
    ai_edit: Text
    user_edit: Text
