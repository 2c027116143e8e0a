# ruff: noqa: F811
import gzip
import sys

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from support import EXAMPLES, python
from talk_support import seeds, session, warnings  # noqa: F401

sys.path.append(str(EXAMPLES / "bfs"))
import bfs
from graph_files import read_graph

EDGES = [("1", "2"), ("2", "30"), ("30", "1"), ("4", "2")]


def check(session, vertices, edges, root, **options):
    distances, _ = bfs.search(session, vertices, edges, root, **options)
    np.testing.assert_array_equal(distances, bfs.scipy_distances(vertices, edges, root))


@pytest.mark.parametrize("seed", seeds(5, 60))
def test_any_graph_gives_scipys_distances(session, seed):
    random = np.random.default_rng(seed)
    vertices = random.integers(1, 2000)
    edges = random.integers(0, vertices, (random.integers(0, 4 * vertices), 2))
    options = {"ranks": random.choice([1, 7, 118]), "max_live": random.choice([118, 500, 16384])}
    check(session, vertices, edges, edges[0, 0] if len(edges) else 0, **options)


@pytest.mark.parametrize(("root", "max_live"), [(0, 118), (1234, 16384)])
def test_a_hub_far_beyond_its_quota_reaches_every_leaf(session, root, max_live):
    edges = bfs.star(3000).edges
    check(session, 3001, np.concatenate([edges, edges[:, ::-1]]), root, max_live=max_live)


def test_a_graph_that_does_not_fit_is_refused(session):
    with pytest.raises(ValueError, match="too large"):
        bfs.search(session, 400_001, bfs.star(400_000).edges, 0)


def edges_in(tmp_path, data):
    path = tmp_path / "gräph 1.txt"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    graph = read_graph(path)
    return [(graph.names[a], graph.names[b]) for a, b in graph.edges]


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("", "{} {}\n"),
        ("# Nodes: 4\n# FromNodeId\tToNodeId\n", "{}\t{}\r\n"),
        ("% sym unweighted\n\n", "  {}   {} 0.5  # heavy\n\n"),
        ("\ufeffsource,target,weight\r\n", "{},{},1\r\n"),
        ("sep=;\nVon;Nach;Gewicht\n", "{};{};1,5\r"),
        ('"from","to"\n', '"{}", "{}"\n'),
        ("u v\n", "{}.000000000000000000e+00 {}.0\n"),
        ("", "{} {} {{'weight': 3, 'colour': 'red'}}\n"),
        ("", "{} \t{}\t\n"),
        ("Target,Source\n", "{1},{0}\n"),
        ("id,weight,from_node,to_node\n", "7,0.5,{},{}\n"),
        (",source,target\n", "0,{},{}\n"),
        ('"","u","v"\n', '"9",{},{}\n'),
        ("Road report\n\nfrom\tto\n", "{}\t{}\n"),
        ("Roads 2024,,\n,,\nid,a,b\n", "9,{},{}\n,,\n"),
        ("Roads 2024\n\nu v\n", "{} {} 0,5\n"),
        ("Roads, by county\n", "{}\t\t{}\n"),
        ("start,end,note,from,to\n", '8,9,"a ""b"" # c",{},{}\n'),
        ("weight,source,target\n", ",{},{}\n"),
        (";Roads\n;From;To\n", ";{};{}\n"),
    ],
)
def test_an_edge_list_is_read_as_people_save_it(tmp_path, head, line):
    text = head + "".join(line.format(*edge) for edge in EDGES)
    for data in (
        text,
        text.rstrip(),
        text.lstrip("\ufeff").encode("utf-16"),
        gzip.compress(text.encode()),
    ):
        assert edges_in(tmp_path, data) == EDGES


def test_vertices_may_have_names(tmp_path):
    edges = [("São Paulo", "Washington, D.C."), ("Oslo", "São Paulo")]
    text = 'São Paulo,"Washington, D.C."\nOslo,São Paulo\n'
    for data in text, "Source,Target\n" + text, text.encode("cp1252"):
        assert edges_in(tmp_path, data) == edges


@pytest.mark.parametrize("head", ["", "Road report\n\n", "Town;Neighbour;km\n"])
def test_names_keep_their_marks(tmp_path, head):
    edges = [("Hall", "Room #4"), ("Paris, TX", "Hall"), ("start", "end"), ("end", "Hall")]
    assert edges_in(tmp_path, head + "".join(f"{a};{b};1\n" for a, b in edges)) == edges


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_a_matrix_market_file_gives_the_matrix_that_was_saved(tmp_path, symmetry):
    matrix = scipy.sparse.random(40, 40, 0.05, random_state=0)
    matrix = matrix + matrix.T if symmetry == "symmetric" else matrix
    path = tmp_path / "graph.mtx"
    scipy.io.mmwrite(path, matrix, comment="two\nlines", symmetry=symmetry)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    graph = read_graph(path)
    found = np.zeros((40, 40), bool)
    found[tuple(graph.edges.T)] = True
    np.testing.assert_array_equal(
        found | found.T if graph.symmetric else found, matrix.toarray() != 0
    )
    assert (
        "equals SciPy's"
        in python(EXAMPLES / "bfs" / "bfs.py", path, "--directed", "--root", 7).stdout
    )


BANNER = "%%MatrixMarket matrix coordinate pattern general\n"


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("pattern", "{} {} \r\n"),
        ("pattern", "{}.0\t{}e0\n% a note\n\n"),
        ("real", "{} {} 0\n"),
        ("real", "{};{};1,5\n"),
        ("complex", "{} {} 1D3 -1\n"),
    ],
)
def test_matrix_market_is_read_as_people_save_it(tmp_path, kind, line):
    head = "\n" + BANNER.replace("pattern", kind) + "30 30 4\n"
    text = head + "".join(line.format(*edge) for edge in EDGES)
    for data in text, text.rstrip("\r\n"), text.lower().encode("utf-16"):
        assert edges_in(tmp_path, data) == EDGES


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("# nothing\n", "no edges"),
        ("1 2\n\n3\n", "line 3 has only '3'"),
        ("source,target,weight\nAnn,,3\nBob,Carl,1\n", "line 2 has only 'Ann'"),
        ("Ann\t\t3\nBob\tCarl\t1\n", "line 1 has only 'Ann'"),
        (",Bob,3\nBob,Carl,1\n", "line 1 has only 'Bob'"),
        ("1,2\n2,NA\n", "line 2 has only '2' and 'NA'"),
        ("a -> b\n", "needs two vertices"),
        ("from,to\nParis, TX,Hall\n", "line 2 has 3 cells"),
        ("Oslo Rome\nNew York Rome\n", "line 2 has 3 cells"),
        ("1 2 3 4\n2 3\n3 4\n", "line 1 has 4 cells"),
        ('Ann,"Bob\nCarl",3\n', "line 1 opens a quote"),
        ("from to\n1 2\nfrom to\n", "line 3 repeats the header"),
        ("1 2\n2 3\nTotal 2\n", "line 3 has 'Total'"),
        ("Road report\n\nAnn Bob\nBob Carl\n", "line 1 may be a title"),
        ("4 2\n1 2\n3 4\n", "line 1 may count vertices and edges"),
        ("0 1 1\n1 0 0\n1 0 0\n", "adjacency matrix"),
        ("p sp 2 1\na 1 2 7\n", "DIMACS"),
        ("2;1.000\n", "thousands separator"),
        ("#REF!,2\n1,2\n", "line 1 has only '#REF!' and '2'"),
        ("007 7\n", "write them alike"),
        ("1.23457E+11,5\n", "lost digits"),
        (b"PK\3\4\0\0", "not text"),
        (gzip.compress(b"1 2\n" * 99)[:20], "damaged"),
        (BANNER, "rows, columns and entries"),
        (BANNER + "2 3 0\n", "square"),
        (BANNER + "9999999999 9999999999 0\n", "3,000,000"),
        (BANNER + "2 2 2\n1 2\n", "cut short"),
        (BANNER + "2 2 1\n0 1\n", "line 3 needs a row and a column from 1 to 2"),
        (BANNER + "2 2 2\n% note\n1 1\n\n1 1.5\n", "line 6 needs a row and a column"),
        (BANNER + "2 2 2\n1\n2 2\n", "line 3 needs a row and a column"),
        (BANNER + f"2 2 1\n1 {10**30}\n", "line 3 needs a row and a column"),
        (BANNER + "2 2\n", "rows, columns and entries"),
        (BANNER + "2 2 1 1\n1 1\n", "rows, columns and entries"),
        (BANNER.replace("coordinate", "array"), "coordinate"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, data, cause):
    with pytest.raises(ValueError, match=cause):
        edges_in(tmp_path, data)
