from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("web", "0005_terms"),)

    operations = (
        migrations.CreateModel(
            name="Digest",
            fields=[
                (
                    "attempt",
                    models.OneToOneField(
                        "web.attempt",
                        models.CASCADE,
                        primary_key=True,
                        related_name="derived",
                        serialize=False,
                    ),
                ),
                ("outline", models.TextField()),
                ("fingerprint", models.BinaryField()),
            ],
        ),
    )
