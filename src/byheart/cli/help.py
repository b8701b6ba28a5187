"""The list of commands in `byheart --help`, by job."""

import click

SECTIONS = {
    "Every day": {
        "remember": "Save one statement.",
        "search": "Find memories by meaning and keyword.",
        "list": "List the newest memories, one a line.",
        "recall": "Search, or list without a query, as an agent does.",
        "show": "Print one memory, with its history.",
        "revise": "Edit a memory.",
        "forget": "Archive memories, or erase them.",
    },
    "Set up and check": {
        "setup": "Connect your agents' clients.",
        "learn": "Read this project's commits and past conversations.",
        "status": "Show the project, the store and what is in it.",
        "doctor": "Find what keeps memory from working.",
        "why": "Show what agents were told lately, and why.",
        "ui": "Open the dashboard in a browser.",
    },
    "Share": {
        "sync": "Keep your machines' memories the same, through a folder.",
        "init": "Set this repository up for memory files in git.",
        "check": "Check those files, for CI and pre-commit.",
        "login": "Use a team server in this project.",
        "logout": "Stop using the team server.",
        "rooms": "Share memory with the people whom you invite.",
        "proposals": "See proposed changes to shared memories.",
        "team": "Run a team server, and manage its members.",
    },
    "Keep memory in order": {
        "tidy": "Find repeats, conflicts and outdated memories.",
        "rate": "Say whether memories helped.",
        "revert": "Bring back an earlier version of a memory.",
        "preserve": "Keep a memory from fading.",
        "prefer": "Set a preference.",
        "preferences": "List your preferences.",
        "vault": "Note where secrets are kept, without their values.",
        "stats": "Count memories by state, kind and tag.",
    },
    "Connect memories": {
        "link": "Link two memories.",
        "unlink": "Remove the links between two memories.",
        "walk": "Follow the links from a memory.",
        "entities": "List the names and paths that memories mention.",
        "alias": "Make a search for one name find another.",
    },
    "Move and maintain the store": {
        "import": "Add the memories of a file or a folder.",
        "export": "Print memories as JSON Lines, CSV or markdown.",
        "backup": "Copy the whole store to a file.",
        "restore": "Replace the whole store with a backup.",
        "models": "Download the search models, or choose another.",
        "reindex": "Rebuild the search index.",
    },
    "For clients and scripts": {
        "serve": "Serve MCP over standard input and output.",
        "hook": "Answer one event of a client.",
        "remember-many": "Save a JSON list of memories.",
        "record-outcome": "Record how a tool did on a task.",
        "recommend-tools": "Rank tools by how they did on similar tasks.",
    },
}
UNPLACED = "Other commands"


def list_by_job(group: click.Group, formatter: click.HelpFormatter) -> None:
    listed = {name: command for name, command in group.commands.items() if not command.hidden}
    width = max(map(len, listed))
    placed = {name for section in SECTIONS.values() for name in section}
    unplaced = {name: listed[name].get_short_help_str() for name in listed if name not in placed}
    for title, section in (SECTIONS | {UNPLACED: unplaced}).items():
        if rows := [(name.ljust(width), text) for name, text in section.items() if name in listed]:
            with formatter.section(title):
                formatter.write_dl(rows)


def keep_summaries_whole(group: click.Group) -> None:
    """Click would cut a subcommand's first sentence off at the end of the line."""
    for command in group.commands.values():
        command.short_help = command.get_short_help_str(limit=1000)
