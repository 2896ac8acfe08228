"""The `cursor` seat: Cursor's agent. Written from its documentation; it has never been run against the real one."""

from dataclasses import replace

from ramet.records.seat import ProgramWorkspace, SeatInfo
from ramet.seats.agents.invocation import AgentInvocation, CallSetup
from ramet.seats.agents.login import user_folder
from ramet.seats.agents.progress import CallProgress, Event, Fault, tokens
from ramet.seats.agents.seat import AgentSeat


class CursorSeat(AgentSeat):
    """Runs `cursor-agent -p`, and reads its stream of JSON events."""

    title = "Cursor"
    programs = ("cursor-agent", "agent")
    install = "Install or update Cursor's command line: https://cursor.com/cli"
    sign_in = "Run `cursor-agent login`"
    keys = ("CURSOR_API_KEY",)
    unsupported = ("command", "own_sandbox", "effort", "max_turns", "base_url", "system_prompt")

    def invocation(self, setup: CallSetup) -> AgentInvocation:
        arguments = ["-p", "--output-format", "stream-json", "--force", "--trust", "--workspace", str(setup.project)]
        arguments += self.model_option
        if setup.sandbox.confines_writes:
            arguments += ["--sandbox", "disabled"]
        env = {f"XDG_{kind}_HOME": str(setup.state / kind.lower()) for kind in ("CACHE", "CONFIG")}
        env |= {name: str(setup.state / "cursor") for name in ("CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR")}
        login = user_folder("XDG_CONFIG_HOME", ".config") / "cursor/auth.json"
        if login.is_file() and not self.key:
            return AgentInvocation(arguments, env, logins={login: setup.state / "config/cursor"})
        return AgentInvocation(arguments, env)

    def inspect(self, workspace: ProgramWorkspace) -> SeatInfo:
        if self.key:
            return SeatInfo(billing="api-key")
        finished = self.probe(workspace, "status")
        if not finished.ok or "not logged in" in finished.tail().lower():
            raise self.logged_out()
        return SeatInfo(billing="subscription")

    def read_event(self, event: Event, progress: CallProgress) -> None:
        match event["type"]:
            case "assistant":
                progress.began = True
                progress.summary = "".join(block.get("text", "") for block in event["message"]["content"])
            case "tool_call":
                progress.began = True
            case "result":  # its text is all the messages concatenated, so the last message is the better summary
                progress.closed = True
                said = str(event.get("result") or "")
                progress.summary = progress.summary or said
                if event.get("is_error") or event.get("subtype") != "success":
                    progress.fault = Fault(said or "it reported an error")
                names = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
                progress.totals = tokens(*map(event["usage"].get, names))


KIND = replace(CursorSeat.kind(), has_slash_commands=True)
