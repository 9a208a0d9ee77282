"""Plays over the WebSocket at argv[1], trusting the certificate in argv[2], with a library that is not ours."""

import asyncio
import ssl
import struct
import sys

import websockets

LOGIN, WELCOME, ERROR, TICK, PING, PONG, MOVE = range(1, 8)
HEADER = struct.Struct("<III")
PINGS = 40


def frame(message_id: int, seq: int, body: bytes = b"") -> bytes:
    return HEADER.pack(len(body), message_id, seq) + body


async def play(url: str, trusted: ssl.SSLContext) -> None:
    async with websockets.connect(url, ssl=trusted) as socket:
        unread = bytearray()

        async def next_frame(wanted: int) -> tuple[int, bytes]:
            while True:
                while len(unread) < HEADER.size or len(unread) < HEADER.size + HEADER.unpack_from(unread)[0]:
                    unread.extend(await socket.recv())
                size, message_id, seq = HEADER.unpack_from(unread)
                body = bytes(unread[HEADER.size : HEADER.size + size])
                del unread[: HEADER.size + size]
                if message_id == wanted:
                    return seq, body

        login = frame(LOGIN, 1, b"\x08\x01\x28\x01")
        await socket.send([login[:5], login[5:]])  # One message in two fragments.
        await next_frame(WELCOME)
        await socket.send(frame(MOVE, 2, b"\x08\x03\x10\x04"))
        while b"\x10\x02" not in (await next_frame(TICK))[1][:8]:
            pass
        await (await socket.ping())
        echo = b"\x0a\xe8\x07" + bytes(1000)
        await socket.send(b"".join(frame(PING, 3 + i, echo) for i in range(PINGS)))
        for i in range(PINGS):
            assert await next_frame(PONG) == (3 + i, echo)
        await socket.send(frame(PING, 1))
        print((await next_frame(ERROR))[1][4:].decode())
        await socket.wait_closed()
        print("closed with", socket.close_code)

    async with websockets.connect(url, ssl=trusted) as socket:
        await socket.send("text")
        await socket.wait_closed()
        print("text closed with", socket.close_code)


asyncio.run(play(sys.argv[1], ssl.create_default_context(cafile=sys.argv[2])))
