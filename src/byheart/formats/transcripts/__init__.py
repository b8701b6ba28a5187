"""Readers of the conversations that clients keep. They never write to a client's files."""

from byheart.formats.transcripts import claude_code, codex, gemini, opencode
from byheart.formats.transcripts.steps import Reader

READERS: dict[str, Reader] = {
    "claude-code": claude_code,
    "codex": codex,
    "gemini": gemini,
    "opencode": opencode,
}
