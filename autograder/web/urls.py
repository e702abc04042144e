"""The addresses of the pages."""

from django.urls import include, path

from autograder.web.views import (
    common,
    delivery,
    entry,
    erasing,
    exports,
    instructor,
    marking,
    one_student,
    regrade,
    report,
    rules,
    student,
)

in_activity = [
    path("", instructor.home),
    path("notebook", student.template),
    path("upload", student.upload),
    path("progress", student.progress),
    path("files/<uuid:receipt>", student.handed_in),
    path("language", student.language),
    path("sign-out", student.sign_out),
    path("students/<int:member>", one_student.one_student),
    path("grades.csv", exports.grades_csv),
    path("grades.xlsx", exports.grades_xlsx),
    path("changes.csv", exports.changes_csv),
    path("roster", delivery.fetch_roster),
    path("resend", delivery.resend),
    path("replace", delivery.replace),
    path("term", delivery.term),
    path("erase", erasing.erase),
    path("settings", rules.edit),
    path("remove-extension", rules.remove_extension),
    path("marking/<str:exercise>", marking.mark),
    path("regrade", regrade.regrade),
    path("report", report.report),
    path("similar", report.similar),
    path("feedback/<int:member>.html", report.feedback),
    path("code/<int:member>.html", report.code),
]
urlpatterns = [
    path("", entry.home),
    path("pages.js", common.script),
    path("sign-in/<token>", entry.by_link),
    path("lti/login", entry.login),
    path("lti/launch", entry.launch),
    path("lti/jwks", entry.key_set),
    path("lti/key.pem", entry.public_key),
    path("lti/register/<invitation>", entry.register),
    path("a/<int:activity>/<int:who>/", include(in_activity)),
]
handler404 = common.not_found
handler500 = common.server_error
