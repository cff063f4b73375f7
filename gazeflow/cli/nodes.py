from pathlib import Path

import click

from gazeflow.errors import UserError


@click.command()
@click.argument("types", nargs=-1, metavar="[TYPE]...")
def command(types: tuple[str, ...]) -> None:
    """List node types with their ports and parameters.

    TYPE is an installed name, or `file.py:Class`. Without one, list all that are installed.
    """
    from gazeflow.engine import catalog

    for name in types or sorted(catalog.installed()):
        try:
            kind = catalog.load(catalog.locate(name, Path()))
        except UserError as error:
            if types:
                raise
            click.echo(f"{name}: {error}\n")  # one broken package need not hide the rest
            continue
        click.echo(f"{click.style(name, bold=True)}: {kind.summary}")
        for key, argument in kind.inputs.items():
            optional = "" if argument.required else " (optional)"
            click.echo(f"  input   {key}: {catalog.type_name(argument.annotation)}{optional}")
        for key, annotation in kind.outputs.items():
            click.echo(f"  output  {key}: {catalog.type_name(annotation)}")
        for key, argument in kind.params.items():
            default = "" if argument.required else f" = {str(argument.default) or repr('')}"
            line = (
                f"{key}: {catalog.type_name(argument.annotation)}{default}  {argument.description}"
            )
            click.echo(f"  param   {line}".rstrip())
        for key, arguments in kind.commands.items():
            click.echo(f"  command {key}({', '.join(arguments)})")
        click.echo()
