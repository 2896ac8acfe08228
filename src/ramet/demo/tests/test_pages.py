import unittest

from weblog.pages import count_views, most_viewed


class CountViews(unittest.TestCase):
    def test_counts_each_page(self):
        self.assertEqual(count_views(["/b", "/a", "/b", "/c", "/b", "/a"]), {"/a": 2, "/b": 3, "/c": 1})
        self.assertEqual(count_views(["/A", "/a/b"] * 300), {"/A": 300, "/a/b": 300})

    def test_no_pages(self):
        self.assertEqual(count_views([]), {})

    def test_leaves_its_argument_alone(self):
        pages = ["/b", "/a", "/b"]
        count_views(pages)
        self.assertEqual(pages, ["/b", "/a", "/b"])


class MostViewed(unittest.TestCase):
    def test_orders_by_views_and_then_by_name(self):
        views = {"/d": 2, "/c": 9, "/b": 2, "/a": 1}
        self.assertEqual(most_viewed(views, 2), ["/c", "/b"])
        self.assertEqual(most_viewed(views, 9), ["/c", "/b", "/d", "/a"])
        self.assertEqual(most_viewed(views, 0), [])
