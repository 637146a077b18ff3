"""Enough for the guards to tell these languages' code from data."""

from benchproof.measure.conventions import Conventions
from benchproof.runtimes.runtime import Environment, Runtime

RUNTIME = Runtime(
    name="other",
    conventions=Conventions(
        interpreted=(".rb", ".php", ".pl", ".sh"), interpreters=("ruby|php|perl",)
    ),
    environment=Environment(
        starters={"dotnet run": "--setup 'dotnet build -c Release' -- dotnet PATH.dll"}
    ),
)
