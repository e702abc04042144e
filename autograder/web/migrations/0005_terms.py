"""Roles, an LMS link's activities one after another, and what the LMS was told."""

from typing import Any

from django.db import migrations, models


def fill(apps: Any, schema_editor: Any) -> None:
    apps.get_model("web", "Member").objects.filter(is_instructor=True).update(role="instructor")
    standings = apps.get_model("web", "Standing").objects
    for pk, sent, grade in list(standings.exclude(sent=None).values_list("pk", "sent", "grade")):
        offered = [sent / grade["out_of"]] if grade else []
        standings.filter(pk=pk).update(offered=offered, may_look_late=True)
    if schema_editor.connection.vendor == "postgresql":  # or it alters no table after an update
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("web", "0004_gradebook")]

    operations = [
        migrations.AddField("member", "role", models.TextField(default="learner")),
        migrations.AddField("member", "is_enrolled", models.BooleanField(default=True)),
        migrations.AddField("member", "due_dates", models.JSONField(default=dict)),
        migrations.AddField("activity", "reads_scores", models.BooleanField(default=False)),
        migrations.AddField("activity", "title", models.TextField(null=True)),
        migrations.AddField("activity", "link", models.TextField(default="")),
        migrations.AddField("activity", "chosen", models.TextField(null=True)),
        migrations.AddField("activity", "course_start", models.DateTimeField(null=True)),
        migrations.AddField("activity", "lms_due", models.DateTimeField(null=True)),
        migrations.AddField("activity", "proposal", models.TextField(default="")),
        migrations.AddField("activity", "retired_at", models.DateTimeField(null=True)),
        migrations.AddField("activity", "retired_for", models.TextField(default="")),
        migrations.AlterUniqueTogether("activity", set()),
        migrations.AddConstraint(
            "activity",
            models.UniqueConstraint(
                fields=("course", "resource"),
                condition=models.Q(retired_at=None),
                name="one_current_activity",
            ),
        ),
        migrations.AddField("standing", "offered", models.JSONField(default=list)),
        migrations.AddField("standing", "may_look_late", models.BooleanField(default=False)),
        migrations.AddField("standing", "refusal", models.TextField(default="")),
        migrations.AddField("standing", "entered", models.FloatField(null=True)),
        migrations.AddField("standing", "replaceable", models.FloatField(null=True)),
        migrations.RunPython(fill),
        migrations.RemoveField("member", "is_instructor"),
    ]
