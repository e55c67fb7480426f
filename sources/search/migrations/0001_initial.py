import uuid

import django.core.validators
import django.db.models.deletion
from django.contrib.postgres.operations import CreateExtension
from django.db import migrations, models

import sources.search.models

CASCADES = [
    ("search_passage", "workspace_id", "workspaces_workspace"),
    ("search_passage", "document_id", "sources_document"),
    ("search_space", "workspace_id", "workspaces_workspace"),
    ("search_vector", "passage_id", "search_passage"),
    ("search_vector", "space_id", "search_space"),
    ("search_change", "workspace_id", "workspaces_workspace"),
]


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sources", "0001_initial"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        CreateExtension("vector"),
        migrations.CreateModel(
            name="EmbeddingModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        help_text="A Hugging Face repository, an absolute folder on the server, or the endpoint's name for a model.",
                        max_length=300,
                        verbose_name="model",
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Empty for a local model. Otherwise every passage and question is sent to this address.",
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="base URL",
                    ),
                ),
                ("encrypted_key", models.TextField(blank=True, editable=False)),
                (
                    "question_prefix",
                    models.CharField(
                        blank=True,
                        help_text="Some models need one, such as “query:”.",
                        max_length=300,
                        verbose_name="question prefix",
                    ),
                ),
                ("passage_prefix", models.CharField(blank=True, max_length=300, verbose_name="passage prefix")),
                (
                    "multilingual",
                    models.BooleanField(
                        default=False,
                        help_text="If not, the built-in model still handles Chinese.",
                        verbose_name="reads Chinese too",
                    ),
                ),
                ("baseline", models.FloatField(default=0, editable=False)),
                ("active", models.BooleanField(default=True, verbose_name="in use")),
            ],
            options={
                "verbose_name": "embedding model",
                "verbose_name_plural": "embedding models",
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField(verbose_name="position")),
                ("section", models.TextField(blank=True, verbose_name="section")),
                ("kind", models.CharField(default="body", max_length=20, verbose_name="kind")),
                (
                    "language",
                    models.CharField(
                        choices=[("en", "English"), ("zh", "Chinese")],
                        default="en",
                        max_length=2,
                        verbose_name="language",
                    ),
                ),
                ("page", models.PositiveIntegerField(default=1, verbose_name="first page")),
                ("digest", models.UUIDField(default=uuid.uuid4, verbose_name="fingerprint")),
                ("text", models.TextField(verbose_name="text")),
                ("sentences", models.JSONField(default=list, verbose_name="sentences")),
                (
                    "document",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="passages",
                        to="sources.document",
                        verbose_name="document",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="passages",
                        to="workspaces.workspace",
                        verbose_name="workspace",
                    ),
                ),
            ],
            options={"verbose_name": "passage", "verbose_name_plural": "passages"},
        ),
        migrations.CreateModel(
            name="Space",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "language",
                    models.CharField(
                        choices=[("en", "English"), ("zh", "Chinese")], max_length=2, verbose_name="passages in"
                    ),
                ),
                ("builtin", models.CharField(blank=True, max_length=100, verbose_name="built-in model")),
                ("dimensions", models.PositiveIntegerField(default=0, verbose_name="dimensions")),
                ("written", models.PositiveBigIntegerField(default=0, verbose_name="vectors written")),
                ("filled_to", models.PositiveBigIntegerField(default=0, verbose_name="filled up to passage")),
                ("pending", models.BooleanField(default=True, verbose_name="has passages to catch up on")),
                ("has_been_whole", models.BooleanField(default=False, verbose_name="has been complete")),
                ("has_graph", models.BooleanField(default=False, verbose_name="has an HNSW index")),
                ("error", models.TextField(blank=True, verbose_name="last error")),
                (
                    "chosen",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="spaces",
                        to="search.embeddingmodel",
                        verbose_name="embedding model",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="spaces",
                        to="workspaces.workspace",
                        verbose_name="workspace",
                    ),
                ),
            ],
            options={
                "verbose_name": "vector index",
                "verbose_name_plural": "vector indexes",
            },
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "passage_id", "space_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("document_id", models.UUIDField()),
                ("embedding", sources.search.models.HalfVectorField()),
                (
                    "passage",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="search.passage",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="search.space",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("revision", models.PositiveBigIntegerField()),
                ("documents", models.JSONField()),
                (
                    "workspace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "revision"), name="one_change_per_revision")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["document", "position"], name="passage_order"),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["workspace", "language", "id"], name="passage_language"),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["digest"], name="passage_digest"),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(
                fields=("workspace", "language", "builtin", "chosen"), name="one_space_per_model", nulls_distinct=False
            ),
        ),
        migrations.AddIndex(
            model_name="vector",
            index=models.Index(fields=["space", "document_id"], name="vector_scope"),
        ),
        migrations.RunSQL(
            [
                f"ALTER TABLE {table} ADD FOREIGN KEY ({column}) REFERENCES {parent} (id) ON DELETE CASCADE"
                for table, column, parent in CASCADES
            ],
            migrations.RunSQL.noop,
        ),
    ]
