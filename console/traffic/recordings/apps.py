from django.apps import AppConfig


class RecordingsConfig(AppConfig):
    name = "console.traffic.recordings"
    label = "recordings"
