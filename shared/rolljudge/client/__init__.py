"""Clients of the native API."""

from rolljudge.client.drivers import AsyncClient, Client

__all__ = ["AsyncClient", "Client"]
