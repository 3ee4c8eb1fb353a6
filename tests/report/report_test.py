"""The report reads what the driver prints, and the driver reads what the report generates."""

import sys
import tempfile
import unittest
from pathlib import Path

from headlines import with_headlines
from markdown import statistics_of
from measure import Bench, Case, median_case
from random_shapes import batch_file
from shapes import steepest_fall

BUILD = Path(sys.argv.pop())


class ReportTest(unittest.TestCase):
    def setUp(self):
        self.bench = Bench(BUILD, Path(self.enterContext(tempfile.TemporaryDirectory())))

    def test_reads_the_drivers_table(self):
        wide, narrow = self.bench.race(
            "pair", 1, "--matmul", "--wtag=ab", "--dt=f32,u8:s8:u8", '2x3:3x4n"tiny"', milliseconds=10
        )
        self.assertEqual((wide.name, wide.kind, wide.operations, wide.moved_bytes), ("tiny", "f32", 48, 104))
        self.assertEqual((narrow.types, narrow.kind, narrow.tax), ("u8:s8:u8", "int8", None))
        self.assertIsNotNone(wide.ratio)

    def test_random_shapes_are_valid_and_seeded(self):
        for driver in ("matmul", "conv", "reorder"):
            self.assertEqual(batch_file(driver, 50, 3), batch_file(driver, 50, 3))
            self.assertNotEqual(batch_file(driver, 50, 3), batch_file(driver, 50, 4))
            batch = self.bench.outputs / driver
            batch.write_text(batch_file(driver, 50, 3))
            arguments = ["--mode=I", f"--{driver}", f"--batch={batch}"]
            (output,) = self.bench.run(driver, 1, "epifuse-bench", *arguments, processes=1)
            self.assertIn("tests:50 passed:50", output)

    def test_the_published_headlines_are_the_saved_ones(self):
        project = Path(__file__).parents[2]
        for page in (project / "README.md", project / "docs" / "performance.md"):
            self.assertEqual(with_headlines(page, project / "docs" / "results"), page.read_text())

    def test_a_sweep_finds_the_size_that_is_slower_than_a_larger_one(self):
        self.assertEqual(steepest_fall([1, 2, 9, 4, 3, 5]), (3, 3))

    def test_statistics(self):
        runs = tuple(Case("", time, ratio, None, "", 0, 0, time) for time, ratio in [(9, 2), (1, 7), (3, 1)])
        self.assertEqual(median_case(runs), Case("", 3, 2, None, "", 0, 0, 3))
        self.assertEqual(statistics_of([[2, None, 8], [1, None, 9]]), ["2", "4.00, 3.00", "5.00, 5.00", "2.00, 1.00"])


unittest.main()
