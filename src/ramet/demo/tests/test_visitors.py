import unittest

from weblog.visitors import new_visitors, unique_visitors

MANY = [f"v{number * 37 % 101}" for number in range(101)]


class UniqueVisitors(unittest.TestCase):
    def test_keeps_first_appearances_in_order(self):
        self.assertEqual(unique_visitors(["cy", "al", "cy", "cy", "bo", "al"]), ["cy", "al", "bo"])
        self.assertEqual(unique_visitors(MANY + MANY[::-1]), MANY)

    def test_short_lists(self):
        self.assertEqual(unique_visitors([]), [])
        self.assertEqual(unique_visitors(["al"]), ["al"])

    def test_leaves_its_argument_alone(self):
        visitors = ["bo", "al", "bo"]
        unique_visitors(visitors)
        self.assertEqual(visitors, ["bo", "al", "bo"])


class NewVisitors(unittest.TestCase):
    def test_drops_the_known_and_keeps_the_order(self):
        self.assertEqual(new_visitors(["cy", "al", "bo"], ["di", "al"]), ["cy", "bo"])
        self.assertEqual(new_visitors(MANY, MANY[20:70]), MANY[:20] + MANY[70:])

    def test_keeps_repeats(self):
        self.assertEqual(new_visitors(["bo", "al", "bo", "al"], ["al"]), ["bo", "bo"])

    def test_empty_lists(self):
        self.assertEqual(new_visitors([], ["al"]), [])
        self.assertEqual(new_visitors(["al"], []), ["al"])

    def test_leaves_its_arguments_alone(self):
        visitors, known = ["cy", "al"], ["di", "al"]
        new_visitors(visitors, known)
        self.assertEqual((visitors, known), (["cy", "al"], ["di", "al"]))
