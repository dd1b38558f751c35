import json

import pytest


def rpc(server, method, prefix="/envs/echo", **params):
    response = server.http.post(
        f"{prefix}/mcp", json={"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
    )
    assert (response.status_code, response.json()["id"]) == (200, 7)
    return response.json()


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("{}", -32600),
        ("{", -32700),
        ('{"jsonrpc": "2.0", "id": "\\ud800", "method": "ping"}', -32600),
        ('{"jsonrpc": "2.0", "id": 1, "method": "dance"}', -32601),
        ('{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}', -32602),
        ('{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "dance"}}', -32602),
    ],
)
def test_errors_are_json_rpc(server, body, code):
    response = server.http.post("/mcp", content=body)
    assert (response.status_code, response.json()["jsonrpc"], response.json()["error"]["code"]) == (
        200,
        "2.0",
        code,
    )


def test_a_session_has_no_tool_that_leaves_its_episode(server):
    session = rpc(server, "openenv/session/create")["result"]["session_id"]
    other = server.http.post("/envs/echo/reset").json()["episode_id"]

    def call(name, **arguments):
        return rpc(server, "tools/call", name=name, arguments=arguments, session_id=session)

    assert call("observe")["result"]["data"]["episode_id"] == session
    tools = rpc(server, "tools/list", prefix="", session_id=session)["result"]["tools"]
    assert [(tool["name"], tool["inputSchema"].get("required")) for tool in tools] == [
        ("observe", None),
        ("submit", ["reward"]),
    ]
    assert call("start_episode")["error"]["data"]["code"] == "unknown_tool"
    assert call("submit", reward=1, episode_id=other)["error"]["data"]["code"] == "invalid_action"
    assert "No attempt was spent" in call("submit", reward=1, fault="raise")["error"]["message"]
    result = call("submit", reward=0.5)["result"]
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
    assert server.http.get(f"/state/{session}").json()["rewards"] == [0.5]
