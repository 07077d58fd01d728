import pytest

from tests.readers.reading import edges, ids, pairs, size
from tightknit.errors import InputError

TRIANGLE = pairs("ab bc ac")


@pytest.mark.parametrize(
    "content",
    [
        "source,target\na,b\nb,c\nc,a\n",
        "source,target\ra,b\rb,c\rc,a",
        "SOURCE;Target\r\na;b\r\nb;c\nc;a\r\n\r\n",
        '"source","target"\n"a","b"\n"b","c"\n"c","a"\n',
        'source, target\na, "b"\n b ,c\nc,\ta\n',
        "\ufeffsep=;\nsource;target\na;b\nb;c\nc;a\n",
        "Our contacts,\nExported,2024-01-01\n,\nfrom,to\na,b\n,\nb,c\nc,a\n,\n",
        "A title with spaces, and a comma\n\nsource\ttarget\na\tb\nb\tc\nc\ta\n",
        "My network\nsource target\na b\nb c\nc a\n",
        "2024 contacts\nfrom to\na b\nb c\nc a\n",
        "| source | target |\n|---|:--|\n| a | b |\n| b | c |\n| c | a |\n",
        "a b 0,5\nb c 1,5\nc a 2,5\n",
        "a,b,x;y\nb,c,x;z\nc,a,x;y\n",
        "name1,name2\na,b\nb,c\nc,a\n",
        "Contacts\na,b\nb,c\nc,a\n",
        "a|b\nb|c\nc|a\n",
        "a::b::5\nb::c::3\nc::a::1\n",
        "  a   b \n\tb\t\tc\n\n c a\n",
        "a b {}\nb c {'weight': 2, 'kind': 'x y'}\nc a {'kind': 'z'}\n",
        "a b # the first\nb c\nc a\n",
        "# remarks\n% more remarks\na b\n# in the middle\nb c\n#\nc a\n",
        "# my graph\na b\nb c\nc a\n",
        "#source,target\na,b\nb,c\nc,a\n",
        "from, to\na b\nb c\nc a\n",
        "source,target,\na,b,\nb,c,\nc,a,\n",
        "source,target\na,b,\nb,c,\nc,a,\n",
        "source,target,note\na,b\nb,c,NA\nc,a,\n",
        'source,target,note\na,b,"one\n# two,2,2\n\nthree"\nb,c,5" disk\nc,a,"say ""hi"""\n',
        "source,target\na,b\nsource,target\nb,c\n\ufeffsource,target\nc,a\n",
        ",source,target\n0,a,b\n1,b,c\n2,c,a\n",
        ",0,1\n0,a,b\n1,b,c\n2,c,a\n",
        '"V1" "V2"\n"1" "a" "b"\n"2" "b" "c"\n"3" "c" "a"\n',
        "id,weight,Target,Source\n1,2,b,a\n2,1,c,b\n3,1,a,c\n",
        "~id,~from,~to,~label,weight:Double\ne1,a,b,knows,1\ne2,b,c,knows,2\ne3,c,a,knows,1\n",
        ":START_ID,role,:END_ID,:TYPE\na,x,b,T\nb,x,c,T\nc,y,a,T\n",
        "time,src_port,src_ip,dst_port,dst_ip\n5,1,a,2,b\n5,1,b,2,c\n5,1,c,2,a\n",
        "protein1 protein2 combined_score\na b 900\nb c 150\nc a 400\n",
        "#Interaction ID\tGene Interactor A\tGene Interactor B\n1\ta\tb\n2\tb\tc\n3\tc\ta\n",
        "user,friend\na,b\nb,c\nc,a\n",
        "sender,recipient,from,to\na,b,2020-01-01,2021-01-01\nb,c,2020-01-01,2021-01-01\nc,a,2020-01-01,2021-01-01\n",
    ],
)
def test_one_table_saved_in_many_ways(read_text, content):
    graph = read_text(content)
    assert (graph.adjacency.kind, ids(graph), edges(graph)) == ("undirected", list("abc"), TRIANGLE)


@pytest.mark.parametrize(
    "names",
    [
        [7, 2**53, 2**53 + 1],
        [5, 700_000_003, 912_345_678_901],
        [-(2**63), 0, 2**63 - 1],
        [-5, -1, 3],
        ["007", "07", "7"],
        ["+1", "-0", "0"],
        ["100000", "1e5", "2E1"],
        ["0x10", "16", "17"],
        ["1", str(2**64), "2"],
        ["NA", "NaN", "null"],
        ["C#", "F#", "a%"],
        ["Zoë", "zoë", "Åke"],
    ],
)
def test_ids_come_back_exactly(read_text, names):
    a, b, c = names
    graph = read_text(f"source,target,weight\n{a},{b},0.5\n{b},{c},1.5\n{c},{a},2\n")
    assert (ids(graph), graph.adjacency.edges) == (names, 3)


def test_repeats_merge_and_loops_go(read_text):
    graph = read_text("4 0\n0 4\n4 0\n1 0\n2 2\n1 4\n")
    assert (ids(graph), edges(graph)) == ([0, 1, 2, 4], pairs("04 01 14"))
    assert "merged 2 repeats; dropped 1 loop" in graph.reading["summary"]


def test_weight_zero_is_no_edge_and_its_nodes_stay(read_text):
    graph = read_text("Source;Target;Weight\na;b;1,5\na;c;0,0\nb;c;-2\nc;d;0\n")
    assert (ids(graph), edges(graph)) == (list("abcd"), pairs("ab bc"))
    assert "2 rows of weight 0" in graph.reading["summary"]


def test_a_column_is_a_weight_only_if_something_says_so(read_text):
    content = "1 2 0\n2 3 5\n3 1 2\n"
    assert edges(read_text(content)) == pairs("12 23 13")
    assert edges(read_text(content, value=3)) == pairs("23 13")
    assert edges(read_text(content, value="3", min_value=5)) == pairs("23")
    assert edges(read_text("source target weight\n" + content, value="none")) == pairs("12 23 13")


def test_the_threshold_is_on_each_row(read_text):
    assert edges(read_text("from,to,weight\na,b,2\na,b,2\nb,c,3\n", min_value=3)) == pairs("bc")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("customer,product\nc1,tea\nc1,jam\nc2,tea\n", ("bipartite", 4, 3)),
        ("woman,dance\nAnn,E1\nAnn,E2\nBea,E1\n", ("bipartite", 4, 3)),
        ("source,target\nc1,tea\nc1,jam\nc2,tea\n", ("undirected", 4, 3)),
        ("user,item,feature1,feature2\nu,7,1,1\nv,7,2,5\n", ("bipartite", 3, 2)),
        (":START_ID(Person),:END_ID(Film)\n1,1\n1,2\n", ("bipartite", 3, 2)),
        ("% bip unweighted\n% 3 2 2\n1 1 \n1 2 \n2 2 ", ("bipartite", 4, 3)),
        ("% asym positive\n1 2 1 99\n2 1 3 98\n2 3 0 97\n", ("directed", 3, 2)),
        ("% sym unweighted\n1 2\n3 4\n", ("undirected", 4, 2)),
        ("# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n", ("undirected", 2, 1)),
        ("Source,Target,Type\na,b,Directed\nb,a,Directed\n", ("directed", 2, 2)),
        ("Source,Target,Type\na,b,Undirected\nb,a,Undirected\n", ("undirected", 2, 1)),
        ("ant,bee\nbee,cow\ncow,ant\ncow,doe\n", ("undirected", 4, 4)),
        ("node1,node2\nnode2,node3\nnode3,node1\n", ("undirected", 3, 3)),
        ("node1,node2\nn2,n3\nn3,n1\n", ("undirected", 3, 2)),
        ("sp|P1|A sp|P2|B\nsp|P2|B sp|P3|C\n", ("undirected", 3, 2)),
        ('"Lee, A" "Kim, B"\n"Kim, B" "Wu, C"\n', ("undirected", 3, 2)),
        ("a@x.org,b@x.org\nc@x.org,d@x.org\nd@x.org,e@x.org\n", ("undirected", 5, 3)),
        ("user,item,clicked\n2,0,1\n3,1,0\n4,1,1\n", ("bipartite", 5, 3)),
        ("u,v\n1,2\n2,3\n", ("undirected", 3, 2)),
        ("x 1\n1 2\n2 3\n3 x\n", ("undirected", 4, 4)),
        ("".join(f"{i} {j}\n" for i in range(10) for j in range(i + 1, 40)), ("undirected", 40, 345)),
    ],
)
def test_the_kind_and_the_header_are_judged(read_text, content, expected):
    assert size(read_text(content)) == expected


RATINGS = "".join(
    f"{user}\t{item}\t4\n" for user in range(1, 9) for item in range(1, 30) if (user + item) % 3
)


@pytest.mark.parametrize(
    ("content", "message", "cure", "expected"),
    [
        ("user_id,item_id\n1,1\n1,2\n2,1\n", "--kind", {"kind": "bipartite"}, ("bipartite", 4, 3)),
        ("c1,tea\nc1,jam\nc2,tea\n", "share no id.*--kind", {"kind": "bipartite"}, ("bipartite", 4, 3)),
        (RATINGS, "two separate numberings", {"kind": "bipartite"}, ("bipartite", 37, 154)),
        ("cat,dog\nant,bee\nbee,cow\n", "--header", {"header": True, "kind": "directed"}, ("directed", 3, 2)),
        ("cat,dog\nant,bee\nbee,cow\n", "--no-header", {"header": False}, ("undirected", 5, 3)),
        ("4 5\n0 1\n1 2\n2 3\n3 0\n0 2\n", "counts.*--header", {"header": True}, ("undirected", 4, 5)),
        ("a b\n#c a\nb c\n", "line 2.*--comments", {"comments": True}, ("undirected", 3, 2)),
        ("a b\n#c a\nb c\n", "--no-comments", {"comments": False}, ("undirected", 4, 3)),
        ("#x,#y\n#y,#z\n", "--no-comments", {"comments": False}, ("undirected", 3, 2)),
        ("#x,a\na,b\nb,c\n", "line 1.*--no-comments", {"comments": False}, ("undirected", 4, 3)),
        ("from,to\na,b\nb,\nc,a\n", "line 3 lacks an end", {"skip_incomplete": True}, ("undirected", 3, 2)),
        ("from,to,weight\na,b,1\nb,c,\n", "line 3 lacks a weight", {"value": "none"}, ("undirected", 3, 2)),
        ('from\tto\n"a\tb\nb\tc\n"c\td\n', "line 2 opens a quote", {"quotes": False}, ("undirected", 5, 3)),
        (
            "from,to\né,b\n".encode("cp1252"),
            "line 2.*--encoding",
            {"encoding": "cp1252"},
            ("undirected", 2, 1),
        ),
        ("from,to\né,b\n".encode("utf-16"), "--encoding", {"encoding": "utf-16"}, ("undirected", 2, 1)),
        ("from~to\na~b\n", "--separator", {"separator": "~"}, ("undirected", 2, 1)),
        ("id,who,what\n1,a,x\n2,b,x\n", "--source", {"source": "WHO", "target": 3}, ("bipartite", 3, 2)),
        (
            "Source,Target,Type\na,b,Directed\nb,c,Undirected\n",
            "--kind",
            {"kind": "directed"},
            ("directed", 3, 3),
        ),
    ],
)
def test_an_ambiguous_file_stops_and_its_option_settles_it(read_text, content, message, cure, expected):
    with pytest.raises(InputError, match=message):
        read_text(content)
    assert size(read_text(content, **cure)) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("source,target\n", {}, "no edges"),
        ("", {}, "no edges"),
        ("# only a remark\n", {}, "no edges"),
        ("1 1\n", {}, "no edges.*1 loop"),
        ("a,\na,b\nb,c\n", {}, "line 1 lacks"),
        ("\t2\t1\n1\t2\t1\n1\t3\t1\n", {}, "line 1 lacks"),
        ("Lee, Jr,b\nb,c\nc,d\n", {}, "line 1 has 3 cells"),
        ("from,to,note\na,b,x\n#c,a\n", {}, "line 3 starts like a comment"),
        (",b,x\na,b,y\nb,c,z\n", {}, "line 1 lacks"),
        ("5\n1 2\n2 3\n", {}, "line 1 lacks"),
        ("5 5 3\n1 2\n2 3\n3 4\n", {}, "line 1 has 3 cells"),
        ("1 2\n2 3 4 5\n3 1\n", {}, "line 2 has 4 cells"),
        ("from,to\na,b\nLee, Jr,b\nb,c\n", {}, "line 3 has 3 cells"),
        ('from,to,note\n\na,b,"x\ny"\n# c\n,c,z\n', {}, "line 6 lacks"),
        ('from,to\na,b\nb,"c\n', {}, "line 3 opens a quote"),
        ("from,to\n1,2.0\n2,3.0\n", {}, "Write both columns as integers"),
        ("from,to,weight\na,b,heavy\n", {}, "line 2: the weight 'heavy' is not a number"),
        ("from;to;weight\na;b;1,500\n", {"min_value": 2}, "--decimal"),
        ("from,to\na,b\n", {"min_value": 2}, "--value"),
        ("from,to\na,b\n", {"source": "form"}, "Did you mean 'from'"),
        ("1,2\n2,3\n", {"source": 3}, "from 1 to 2"),
        ("from,to\na,b\n", {"source": 1, "target": "from"}, "same column"),
    ],
)
def test_a_faulty_file_gets_a_message_with_its_cause(read_text, content, options, message):
    with pytest.raises(InputError, match=message):
        read_text(content, **options)


@pytest.mark.parametrize(
    ("low", "high", "options"),
    [
        ("0,5", "1.234,5", {}),
        ("1.5", "1,234.5", {}),
        ("1,500", "2,500", {"decimal": "comma"}),
        ("−3", "1 000", {}),
    ],
)
def test_numbers_as_people_write_them(read_text, low, high, options):
    assert edges(read_text(f"from;to;weight\na;b;{low}\nb;c;{high}\n", min_value=2, **options)) == pairs("bc")


def test_a_header_above_words_alone(read_text):
    content = "who,what,state,day\nann,tea,ok,2024-01-01\nbob,tea,lost,2024-01-02\n"
    assert edges(read_text(content, time=4, window="1d")) == {("bob", "tea")}
    content = "who,what,state\nann,tea,ok\nbob,tea,lost\n"
    assert edges(read_text(content, where="state == 'ok'")) == {("ann", "tea")}
    with pytest.raises(InputError, match="--source"):
        read_text("id,customer,product\nfirst,ann,tea\nsecond,bob,tea\n")


def test_each_side_keeps_its_own_type(read_text):
    graph = read_text("user,item\n10,tea\n9,007\n")
    assert (ids(graph, 0), ids(graph, 1)) == ([9, 10], ["007", "tea"])
    assert (graph.reading["source"], graph.reading["target"]) == ("user", "item")


@pytest.mark.parametrize("card", ["4.11111E+15", "4,11111E+15", "4E+11"])
def test_ids_that_a_spreadsheet_rounded_are_refused(read_text, card):
    with pytest.raises(InputError, match="a spreadsheet rounded"):
        read_text(f"card;device\n{card};d1\n{card};d2\n17;d1\n")
    assert ids(read_text("card;device\n1E+5;d1\nGENE+12;d2\n")) == ["1E+5", "GENE+12"]


@pytest.mark.parametrize("gap", ["\\N", "#N/A", "#REF!"])
def test_marks_for_no_value_make_no_shared_node(read_text, gap):
    content = f"account,device\na,#1\nb,{gap}\nc,{gap}\nd,NA\n"
    with pytest.raises(InputError, match="line 3 lacks an end point"):
        read_text(content)
    assert edges(read_text(content, skip_incomplete=True)) == {("a", "#1"), ("d", "NA")}


def test_two_things_may_write_their_numbers_differently(read_text):
    graph = read_text("CustomerID,StockCode\n17850.0,71053\n17850.0,22633\n13047.0,22633\n")
    assert size(graph) == ("bipartite", 4, 3)


@pytest.mark.parametrize("content", ["a -> b\nb -> c\nc -> a\n", "a\tpp\tb\nb\tpp\tc\nc\tpp\ta\n"])
def test_a_relation_between_the_ends_is_not_read_as_a_node(read_text, content):
    with pytest.raises(InputError, match="--source 1 --target 3"):
        read_text(content, kind="undirected")
    assert edges(read_text(content, source=1, target=3)) == TRIANGLE


def test_a_matrix_of_ticks_or_with_totals_is_no_edge_list(read_text):
    bought = {("ann", "milk"), ("ann", "tea"), ("bob", "eggs")}
    for rows in ("ann,Yes,No,Yes\nbob,No,Yes,No\n", "ann,x,,x\nbob,,X,\n"):
        assert edges(read_text(f"customer,milk,eggs,tea\n{rows}")) == bought
    with pytest.raises(InputError, match="totals"):
        read_text("customer,milk,eggs,tea,Total\nann,1,3,1,5\nbob,2,1,0,3\n")


def test_twins_under_two_names_are_not_taken_for_two_kinds_of_node(read_text):
    content = "account,referrer\n1,2.0\n2,3.0\n3,1.0\n"
    with pytest.raises(InputError, match="twin"):
        read_text(content)
    assert size(read_text(content, kind="bipartite")) == ("bipartite", 6, 3)
