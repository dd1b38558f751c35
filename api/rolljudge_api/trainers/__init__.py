"""Routes in the shapes that trainers already speak."""

from fastapi import APIRouter

from rolljudge_api.routes.common import ERRORS
from rolljudge_api.service import Service
from rolljudge_api.trainers import reward_urls, run_code
from rolljudge_api.trainers.holding import GAVE_UP, Holder


def router(service: Service) -> APIRouter:
    routes = APIRouter(tags=["trainers"], responses=ERRORS | GAVE_UP)
    holder = Holder(service)
    routes.include_router(run_code.router(holder))
    routes.include_router(reward_urls.router(service, holder))
    return routes
