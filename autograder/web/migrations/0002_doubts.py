"""Results and grades may hold doubts. No table changes, but 0.1.0 must refuse such a database."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("web", "0001_initial")]
