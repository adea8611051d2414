"""Runs aiosmtpd on loopback, and prints its port and then each letter as JSON."""

import asyncio
import json
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult

mode, pem, password = sys.argv[1:]
tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain(pem)


class Mailboxes:
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone@"):
            return "550 5.1.1 no such user"
        if address.startswith("greylisted@"):
            return "451 4.7.1 try again later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        letter = {"to": envelope.rcpt_tos, "tls": encrypted, "text": envelope.content.decode()}
        print(json.dumps(letter), flush=True)
        return "250 OK"


def log_in(server, session, envelope, mechanism, login):
    return AuthResult(success=login.password.decode() == password, handled=False)


def new_session():
    return SMTP(
        Mailboxes(),
        hostname="localhost",
        tls_context=tls if mode in ("relay", "starttls") else None,
        authenticator=log_in,
        auth_required=mode in ("starttls", "smtps"),
        auth_require_tls=mode == "starttls",
    )


async def main():
    loop = asyncio.get_running_loop()
    server = await loop.create_server(new_session, "127.0.0.1", 0, ssl=tls if mode == "smtps" else None)
    print(server.sockets[0].getsockname()[1], flush=True)
    await loop.run_in_executor(None, sys.stdin.read)  # ends with the test


asyncio.run(main())
