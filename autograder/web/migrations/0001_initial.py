import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("receipt", models.UUIDField(default=uuid.uuid4)),
                ("submitted_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("file_name", models.TextField()),
                ("digest", models.TextField()),
                ("result", models.TextField(default="")),
                ("proposed", models.TextField(default="")),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("worker", models.TextField(default="")),
                ("is_regrade", models.BooleanField(default=False)),
                ("fault", models.TextField(default="")),
            ],
            options={
                "ordering": ("number",),
            },
        ),
        migrations.CreateModel(
            name="Course",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("deployment", models.TextField()),
                ("context", models.TextField()),
                ("title", models.TextField()),
                ("members_url", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Secret",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("value", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Ticket",
            fields=[
                ("digest", models.TextField(primary_key=True, serialize=False)),
                ("data", models.JSONField()),
                ("expires", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "attempt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="web.attempt",
                    ),
                ),
                ("content", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Activity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("resource", models.TextField()),
                ("assignment_name", models.TextField()),
                ("line_item", models.TextField(default="")),
                ("rules", models.JSONField(default=dict)),
                ("attempts", models.PositiveIntegerField(default=3)),
                ("counts", models.TextField(default="best")),
                ("choices", models.TextField(default="first")),
                ("release", models.TextField(default="now")),
                ("released_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                (
                    "course",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="web.course"),
                ),
            ],
            options={
                "unique_together": {("course", "resource")},
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.TextField()),
                ("name", models.TextField()),
                ("email", models.TextField(default="")),
                ("code", models.TextField(default="")),
                ("is_instructor", models.BooleanField(default=False)),
                ("language", models.TextField(default="hu")),
                ("recent_uploads", models.JSONField(default=list)),
                (
                    "course",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="web.course"),
                ),
            ],
            options={
                "unique_together": {("course", "subject")},
            },
        ),
        migrations.CreateModel(
            name="Platform",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issuer", models.TextField()),
                ("client_id", models.TextField()),
                ("auth_url", models.TextField()),
                ("token_url", models.TextField()),
                ("jwks_url", models.TextField()),
                ("deployments", models.JSONField(default=list)),
            ],
            options={
                "unique_together": {("issuer", "client_id")},
            },
        ),
        migrations.AddField(
            model_name="course",
            name="platform",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="web.platform"
            ),
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("given", models.JSONField(default=dict)),
                ("overrides", models.JSONField(default=dict)),
                ("grade", models.JSONField(null=True)),
                ("marks", models.JSONField(default=dict)),
                ("counted", models.PositiveIntegerField(null=True)),
                ("result", models.TextField(default="")),
                ("score", models.JSONField(null=True)),
                ("sent", models.FloatField(null=True)),
                ("is_unsent", models.BooleanField(db_index=True, default=False)),
                ("send_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("send_failures", models.PositiveIntegerField(default=0)),
                ("send_error", models.TextField(default="")),
                (
                    "activity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="standings",
                        to="web.activity",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="web.member"),
                ),
            ],
            options={
                "unique_together": {("activity", "member")},
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("before", models.FloatField(null=True)),
                ("after", models.FloatField(null=True)),
                ("why", models.JSONField()),
                ("by", models.TextField()),
                (
                    "standing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="web.standing",
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
            },
        ),
        migrations.AddField(
            model_name="attempt",
            name="standing",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="attempts",
                to="web.standing",
            ),
        ),
        migrations.AlterUniqueTogether(
            name="course",
            unique_together={("platform", "deployment", "context")},
        ),
        migrations.AlterUniqueTogether(
            name="attempt",
            unique_together={("standing", "number")},
        ),
    ]
