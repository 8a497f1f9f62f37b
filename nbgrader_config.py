# Settings for `likeliest` and `nbgrader` alike. See book/guide/grading.md.
c = get_config()

c.CourseDirectory.course_id = "likeliest"

# Late work: "none", or "zero" for no marks. A plugin can give any other penalty.
c.LateSubmissionPlugin.penalty_method = "none"

# Limits on students' code and on what they hand in, such as:
# c.Limits.cell_seconds = 120
# c.Limits.memory_mb = 4096
# c.IntakeLimits.cells = 10_000

# Leave the rest as it is.

c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "exercises"

# nbgrader copies every file that is not listed here to students.
c.CourseDirectory.ignore = [".*", "*.pyc", "__pycache__", "feedback", "*rubric*"]

# nbgrader's commands and formgrader's buttons do what `likeliest grade` does.
c.Autograde.pre_convert_hook = "likeliest.grading.plugins.expect_released_notebooks"
c.Autograde.exporter_class = "likeliest.grading.plugins.Autograder"
c.Autograde.permissions = 644
c.GenerateFeedback.exporter_class = "likeliest.grading.plugins.FeedbackWriter"
c.GenerateFeedback.force = True  # or pages would miss the marks entered since they were written
c.ExportApp.plugin_class = "likeliest.grading.plugins.CsvExport"
c.HTMLExporter.preprocessors = ["likeliest.grading.plugins.MarkingView"]
