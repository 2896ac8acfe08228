import unittest

from weblog.parse import Hit, parse_log
from weblog.report import daily_report

LOG = """\
# visitor page bytes
cy /home 100
al /news 250

cy /news 0
bo /shop 900
di /about 40
al /home 100
cy /news 250
"""


class ParseLog(unittest.TestCase):
    def test_skips_comments_and_blank_lines(self):
        hits = parse_log(LOG)
        self.assertEqual(len(hits), 7)
        self.assertEqual(hits[:2], [Hit("cy", "/home", 100), Hit("al", "/news", 250)])

    def test_rejects_a_damaged_line(self):
        for line in ("cy /home", "cy /home many", "cy /home 1 2"):
            with self.assertRaises(ValueError):
                parse_log(line)


class DailyReport(unittest.TestCase):
    def test_a_day(self):
        self.assertEqual(
            daily_report(LOG, known=["al", "zed"], quota=1500).splitlines(),
            ["7 requests, 5 sent within the quota", "4 visitors, 3 new", "3 /news", "2 /home", "1 /about"],
        )

    def test_an_empty_day(self):
        self.assertEqual(daily_report("", [], 10), "0 requests, 0 sent within the quota\n0 visitors, 0 new")
