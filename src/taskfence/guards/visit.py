"""One hook call: the conversation that makes it, and the repositories that it touches."""

from __future__ import annotations

from taskfence.guards import identity
from taskfence.guards.scene import Scenes
from taskfence.repo import presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.guards.payloads import ToolCall
    from taskfence.guards.scene import Scene


class Visit:
    def __init__(self, call: ToolCall) -> None:
        self.call = call
        self.scenes = Scenes()
        # While this holds, a call that cannot be judged is denied. Reading always passes.
        self.must_be_judged = False
        self.new_names: dict[str, str] = {}  # By repository: bindings to make if the call runs.
        self._actors: dict[str, Actor] = {}

    @property
    def home(self) -> Scene | None:
        """Where the conversation stands."""
        return self.scenes.around(self.call.cwd)

    def actor(self, scene: Scene) -> Actor:
        repository = scene.checkout.common_dir
        if repository not in self._actors:
            home = self.home
            stands_here = home is not None and home.checkout.common_dir == repository
            self._actors[repository] = identity.agent_actor(
                home if home and stands_here else scene,
                self.call.conversation,
                self.new_names.get(repository, ""),
                stands_here,
            )
        return self._actors[repository]

    def rename(self, scene: Scene, name: str) -> None:
        self.new_names[scene.checkout.common_dir] = name
        self._actors.pop(scene.checkout.common_dir, None)

    def check_in(self, writes: bool) -> None:
        """The call goes ahead: make its bindings, and count it as a heartbeat."""
        conversation = self.call.conversation
        if not self.home and not self.scenes.known:
            return
        for scene in {each.checkout.common_dir: each for each in self.scenes.known}.values():
            name = self.actor(scene).name
            if conversation:
                self._bind(scene, name, writes)
            if name:
                presence.beat(scene.checkout, name, conversation)

    def _bind(self, scene: Scene, name: str, writes: bool) -> None:
        checkout, conversation = scene.checkout, self.call.conversation
        if checkout.common_dir in self.new_names:
            presence.bind(checkout, conversation, name)
            return
        bound = presence.binding(checkout, conversation)
        if bound:
            return
        # A name that comes from the worktree sticks, unless the conversation only looked in.
        by_worktree = name and not any(identity.given_names(scene, conversation))
        if by_worktree and (bound is None or writes):
            presence.bind(checkout, conversation, name)
        elif bound is None:
            presence.bind(checkout, conversation, "")
