import unittest

from weblog.traffic import requests_within, running_totals


class RunningTotals(unittest.TestCase):
    def test_adds_up(self):
        self.assertEqual(running_totals([5, 0, 7, 7, 1]), [5, 5, 12, 19, 20])
        self.assertEqual(running_totals([3] * 500), list(range(3, 1501, 3)))

    def test_short_lists(self):
        self.assertEqual(running_totals([]), [])
        self.assertEqual(running_totals([4]), [4])

    def test_leaves_its_argument_alone(self):
        sizes = [3, 1, 2]
        running_totals(sizes)
        self.assertEqual(sizes, [3, 1, 2])


class RequestsWithin(unittest.TestCase):
    def test_the_quota_may_be_met_exactly(self):
        counts = [requests_within([5, 5, 12, 19], quota) for quota in (4, 5, 11, 12, 99)]
        self.assertEqual(counts, [0, 2, 2, 3, 4])

    def test_no_requests(self):
        self.assertEqual(requests_within([], 10), 0)
