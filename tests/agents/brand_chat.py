"""A conforming Sponsored Intelligence agent. Each of its `lapses` is one fault that it has."""

import hashlib
from itertools import count

from tests.support import ScriptedAgent, error

TASKS = ("si_get_offering", "si_initiate_session", "si_send_message", "si_terminate_session")


class BrandChat(ScriptedAgent):
    def __init__(self, *lapses):
        self.lapses, self.sessions, self._serial = lapses, {}, count(1)
        tools = {task: getattr(self, task) for task in TASKS}
        tools |= {task: error("INTERNAL_ERROR") for task in TASKS if f"no_{task}" in lapses}
        super().__init__(tools, capabilities={"supported_protocols": ["sponsored_intelligence"]})

    def new_id(self):
        number = f"{next(self._serial):08}"
        return number if "counts" in self.lapses else hashlib.sha256(number.encode()).hexdigest()

    def si_get_offering(self, _):
        return {"available": True, "offering_token": self.new_id()}

    def si_initiate_session(self, _):
        session = self.new_id()
        self.sessions[session] = "active"
        return {"session_id": session, "session_status": "active"}

    def si_send_message(self, request):
        session = request["session_id"]
        state = self.sessions[session]
        if state in ("complete", "terminated") and f"talks_when_{state}" not in self.lapses:
            return error("SESSION_TERMINATED")
        if "buy" not in request["message"]:
            return {"session_id": session, "session_status": "active"}
        if "will_not_sell" in self.lapses:
            return error("INVALID_REQUEST")
        self.sessions[session] = "pending_handoff"
        handoff = {"type": "transaction", "intent": {"action": "purchase"}}
        return {"session_id": session, "session_status": "pending_handoff", "handoff": handoff}

    def si_terminate_session(self, request):
        session, reason = request["session_id"], request["reason"]
        if reason in self.lapses:
            return error("INVALID_REQUEST")
        self.sessions[session] = "complete" if reason.startswith("handoff") else "terminated"
        return {"session_id": session, "terminated": True}
