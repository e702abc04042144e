"""The commands that talk to Moodle."""

import sys
from pathlib import Path

import click

from autograder.cli import options
from autograder.cli.terminal import say
from autograder.model.errors import UserError
lazy from autograder.classroom import summary
lazy from autograder.classroom.batch import Scope
lazy from autograder.classroom.moodle_link import Fetch
lazy from autograder.classroom.run import grade_class, locked
lazy from autograder.classroom.sending import Sending
lazy from autograder.lms.moodle import tokens
lazy from autograder.lms.moodle.site import Site, site_of
lazy from autograder.report import catalogues


def _asked_token(site: str, paste: bool) -> str:
    if not paste:
        name = click.prompt("Username", err=True)
        return Site(site).token_for(name, click.prompt("Password", hide_input=True, err=True))
    click.echo(
        f"Sign in at {site}/{tokens.APP_SIGN_IN}\n"
        "and copy the address of its link that launches the app. A token does as well.",
        err=True,
    )
    return tokens.pasted(click.prompt("Link or token", hide_input=True, err=True))


@click.command(epilog="Example: vidra login https://moodle.example.org")
@click.argument("address")
@click.option("--paste", is_flag=True, help="For single sign-on, or a token that you have.")
@click.option("--print", "show", is_flag=True, help="Print the token, where there is no keyring.")
@click.option("--forget", is_flag=True, help="Remove the site's token from the keyring.")
def login(address: str, paste: bool, show: bool, forget: bool) -> None:
    """Sign in to Moodle, once. The system's keyring keeps the token."""
    site = site_of(address)
    if forget:
        tokens.forget(site)
        say(f"The token of {site} is forgotten.")
        return
    token = _asked_token(site, paste)
    name = Site(site, token).call("core_webservice_get_site_info")["fullname"]
    if not show:
        tokens.keep(site, token)
    say(token if show else f"Signed in to {site} as {name}.")


@click.command(epilog="Example: vidra upload out")
@options.graded_folder
@options.replace
@click.option("--yes", is_flag=True, help="Do not ask.")
def upload(out: Path, replace: tuple[str, ...], yes: bool) -> None:
    """Post grades and feedback to the Moodle assignment that the work came from.

    It takes in your marks, shows what would change, asks, posts only that, and reads it back.
    """
    run = grade_class(out, {}, scope=Scope.NOBODY, replacing=replace, fetch=Fetch.ALL_BUT_WORK)
    say(*summary.findings(run, out, catalogues.load(run.assignment, language="en")))
    assert run.moodle
    with locked(out):
        sending = Sending(out, run.moodle, run.publication.outgoing.changes, run.replaced)
        say(*sending.preview())
        if not sending.posts:
            return
        if not yes and not click.confirm(
            f"Upload these {len(sending.posts)}? Moodle notifies them"
        ):
            say("Nothing was uploaded.")
            return
        resumes = "Some grades may be in Moodle already. The same command sends the rest."
        try:
            say(*sending.send())
        except UserError as error:
            raise UserError(f"{error}\n{resumes}") from error
        except KeyboardInterrupt:
            say(f"\nStopped. {resumes}")
            sys.exit(130)
    if sending.failures:
        raise UserError("\n".join(["these were not uploaded:", *sending.failures]))
