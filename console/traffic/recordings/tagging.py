"""An `api` process's side of a recording: it tags the requests that it counts."""

from uuid import UUID

from console.common.database import in_control_database
from console.traffic.log.following import Follower
from console.traffic.log.recorder import TrafficRecorder
from console.traffic.model.kept import Room
from console.traffic.recordings.models import Recording


class Tagger(Follower):
    def __init__(self, recorder: TrafficRecorder, process: UUID) -> None:
        super().__init__(Recording, process, recorder.flush)
        self._recorder = recorder

    async def reload(self, _: str = "") -> None:
        """The loader of Topic.RECORDINGS."""
        running = Recording.everywhere.filter(ended_at=None).values_list("sandbox", "id", "keeps_values")
        found = await in_control_database(lambda: list(running))
        rooms = {room.recording: room for room in self._recorder.keeping.values()}
        self._recorder.recordings = {sandbox: pk for sandbox, pk, _ in found}
        self._recorder.keeping = {sandbox: rooms.get(pk) or Room(pk) for sandbox, pk, keeps in found if keeps}
        await self.follow(set(self._recorder.recordings.values()))
