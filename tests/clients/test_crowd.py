from contextlib import ExitStack

import psutil
import zmq

from gazeflow import wire

BATCH = 100


def test_a_deaf_and_a_restless_subscriber_cost_the_other_48_nothing(run):
    """Markers of 3 kB fill the deaf one's queues in seconds, where gaze takes minutes."""
    place, graph = wire.Place(run.port), psutil.Process(run.process.pid)
    with zmq.Context() as context, ExitStack() as stack:
        commands = wire.Commands(context, place)
        stack.callback(commands.close)
        deaf = stack.enter_context(context.socket(zmq.SUB))
        deaf.rcvhwm, deaf.rcvbuf = 1, 4096
        deaf.subscribe("")
        place.connect(deaf, run.port)
        crowd = [stack.enter_context(place.subscribe(context, ["marker"], 30)) for _ in range(48)]
        while not all(socket.poll(0) for socket in crowd):
            commands.ask("marker", {"text": "ready?"})
        memory_bytes = []
        for batch in range(30):
            texts = [f"{batch} {number}".ljust(1000, "☃") for number in range(BATCH)]
            with place.subscribe(context, [""], 30):
                for text in texts:
                    commands.ask("marker", {"text": text})
            for socket in crowd:
                socket.rcvtimeo = 30_000
                heard = (wire.receive(socket)[1]["text"] for _ in iter(int, 1))
                fresh = (text for text in heard if text != "ready?")
                assert [next(fresh) for _ in texts] == texts
            memory_bytes.append(graph.memory_info().rss)
    assert memory_bytes[-1] - memory_bytes[-7] < 1e6  # a queue without end would take 1.8 MB
