"""Runs aiosmtpd on loopback, and prints its port and then each letter as JSON.

A line on standard input is an order. "mend" empties the full mailbox and starts a
new minute for the rate limit. Each order is answered with null.
"""

import asyncio
import json
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult

mode, pem, password = sys.argv[1:]
tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain(pem)


class Mailboxes:
    def __init__(self):
        self.mended = False
        self.stalled = False
        self.this_minute = 0

    async def handle_MAIL(self, server, session, envelope, address, options):
        name = session.host_name
        if "." not in name and not name.startswith("["):  # Postfix's reject_non_fqdn_helo_hostname
            return f"504 5.5.2 <{name}>: Helo command rejected: need fully-qualified hostname"
        if mode == "throttled" and self.this_minute >= 5:
            return "450 4.7.1 too much mail"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone@"):
            return "550 5.1.1 no such user"
        if address.startswith("greylisted@"):
            return "451 4.7.1 try again later"
        if address.startswith("full@") and not self.mended:
            return "452 4.2.2 mailbox full"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        letter = {"to": envelope.rcpt_tos, "tls": encrypted, "text": envelope.content.decode()}
        print(json.dumps(letter), flush=True)
        self.this_minute += 1
        if envelope.rcpt_tos[0].startswith("stall@") and not self.stalled:
            self.stalled = True
            await asyncio.Event().wait()
        return "250 OK"


mailboxes = Mailboxes()


def log_in(server, session, envelope, mechanism, login):
    return AuthResult(success=login.password.decode() == password, handled=False)


def new_session():
    return SMTP(
        mailboxes,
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
    while order := await loop.run_in_executor(None, sys.stdin.readline):  # ends with the test
        if order == "mend\n":
            mailboxes.mended, mailboxes.this_minute = True, 0
        print("null", flush=True)


asyncio.run(main())
