"""A router behind MLflow's own server on the loopback, asked for one text a request."""

import argparse
import json
import os
import socket
import subprocess
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks import corpora
from pipeline import guard
from pipeline.environment import prepare, tool
from stages.costs import cores, processor

HOST = "127.0.0.1"


def is_listening(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=60)) as connection:
        connection.request("GET", "/ping")
        return connection.getresponse().status == 200
    return False


def milliseconds(connection: HTTPConnection, text: str, precision: float) -> float:
    body, started = json.dumps({"inputs": [text], "params": {"precision": precision}}), time.perf_counter()
    connection.request("POST", "/invocations", body, {"Content-Type": "application/json"})
    answer = connection.getresponse().read()
    assert b'"label"' in answer, answer
    return 1000 * (time.perf_counter() - started)


def megabytes(server: subprocess.Popen) -> float:
    """Of the largest process below the server, which is the one that answers."""
    return max(child.memory_info().rss for child in psutil.Process(server.pid).children(recursive=True)) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="One of banking77, as `benchmarks.weeks` leaves it.")
    parser.add_argument("--model", default="models:/tickets@champion")
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--precision", type=float, default=0.9)
    arguments = parser.parse_args()
    prepare()
    texts = corpora.labelled_rows("banking77")[1]["text"].sample(frac=1, random_state=0)
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    command = tool(
        "mlflow", "models", "serve", "-m", arguments.model, "--env-manager", "local", "-p", str(port)
    )
    environment = os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{arguments.workspace.resolve()}/mlflow.db"}
    started, times, memory = time.perf_counter(), list[float](), list[float]()
    with guard.running(command, env=environment, stdout=subprocess.DEVNULL) as server:
        while not is_listening(port):
            assert server.poll() is None, "The server has ended."
            time.sleep(0.2)
        print(f"{processor()}, {cores()} cores. It listens after {time.perf_counter() - started:.1f} s.")
        with closing(HTTPConnection(HOST, port)) as connection:
            for number, text in enumerate(islice(cycle(texts), arguments.requests), 1):
                times.append(milliseconds(connection, text, arguments.precision))
                memory += [megabytes(server)] if number % (arguments.requests // 10) == 0 else []
    median, slow = np.percentile(times, [50, 95])
    print(f"The first request takes {times[0]:.0f} ms, the median {median:.1f} ms, and 95% {slow:.1f} ms.")
    print(
        f"That is {1000 / np.mean(times):.0f} a second. Memory by tenths, in MB: {np.round(memory).tolist()}"
    )


if __name__ == "__main__":
    main()
