"""What the server can do, and how its jobs stand."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

import showtell
from showtell.web.messages import MOST_ANSWERS, MOST_PHOTOS, JobReport, JobSummary
from showtell.web.state import CurrentState
from showtell.web.uploads import MOST_BYTES

router = APIRouter(tags=["Server"])


class Status(BaseModel):
    version: str
    run: str = Field(description="New at each start, when all jobs and uploads are lost.")
    memory: str = Field(description="Tells this memory from others that are served here.")
    engine: str
    camera: str | None = Field(description="The server's own camera, from `serve SOURCE`.")
    cameras: int = Field(description="How many it watches, with or without a browser.")
    logs: bool = Field(description="Whether those keep a history.")
    speech: bool = Field(description="Whether it can listen.")
    most_bytes: int = Field(MOST_BYTES, description="Of one upload.")
    most_photos: int = Field(MOST_PHOTOS, description="In one job.")
    most_answers: int = Field(MOST_ANSWERS, description="About the library's photos, at once.")


@router.get("/status")
def status(state: CurrentState) -> Status:
    """What this server has, and its limits."""
    return Status.model_validate(
        {
            "version": showtell.__version__,
            "run": state.run,
            "memory": state.roster.identity,
            "engine": state.memory.engine,
            "camera": state.source_camera and state.source_camera.name,
            "cameras": len(state.cameras),
            "logs": any(one.presence.is_logged for one in state.cameras.values()),
            "speech": showtell.can_listen(),
        }
    )


@router.get("/jobs")
def list_jobs(state: CurrentState) -> list[JobSummary]:
    """All that are running or kept, whoever started them, oldest first."""
    return [job.summary(key) for key, job in state.jobs.items()]


@router.get("/jobs/{job}")
async def job_report(state: CurrentState, job: str) -> JobReport:
    """Its progress, and at the end its result or why it failed."""
    async with state.jobs.get(job).picking:  # Or a page might show a draft that is being replaced.
        return state.jobs.report(job)


@router.post("/jobs/{job}/enough", status_code=204)
def end_recording(state: CurrentState, job: str) -> None:
    """Stop recording early. The job goes on with what it has."""
    state.jobs.get(job).enough.set()


@router.post("/jobs/{job}/cancel", status_code=204)
def cancel_job(state: CurrentState, job: str) -> None:
    """Ask it to stop. It ends `failed`, with CancelledError, or `done` if that came too late."""
    state.jobs.get(job).cancel()


@router.delete("/jobs/{job}", status_code=204)
def delete_job(state: CurrentState, job: str) -> None:
    """Cancel it if it is running, and let go of its result."""
    state.jobs.drop(job)
