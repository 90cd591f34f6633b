import pytest

from console.common.files.errors import FileError, QuestionError
from console.designer.pricing.curves import CurveOptions, read_curve


@pytest.mark.parametrize(
    "data",
    [
        b"minute,requests\n0,1200.5\n2,30\n",
        b"1200.5\n1200.5\n30\n30",
        b"Traffic in May\r\n\r\nTime;Requests\r\n09:00;1.200,5\r\n;\r\n09:02;30\r\n",
        "requests\ttime\n30\t2026-05-01 09:02\n1,200.5\t2026-05-01T11:00+02:00\n".encode("utf-16"),
        b"host,timestamp,rate\na,1777626000,1200.5\na,1777626120,30\n",
        b"time,rate\n46155.375,1200.5\n46155.376389,30\n",
        b"seconds,rate\n0,1200\n30,1201\n60,1200.5\n120,30\n180,30\n",
        b"time (s),requests per minute\n0,72030\n120,1800\n",
        b"elapsed_ms,RPM\n0,72030\n120000,1800\n",
        b"time (mm:ss),requests (thousands/s)\n00:00,1.2005\n02:00,0.03\n",
        b"minute,hits / 2 min\n0,144060\n2,3600\n",
        b"2026 traffic\ntime,rps\n11:59 PM,1200.5\n12:01 AM,30\n",
        b"time,rps\n00:02,30\n00:01,30\n00:00,1200.5\n23:59,1200.5\n",
        b"time,rps\n202603312359,1200.5\n202604010001,30\n",
        b"Zeit;rps\n31.03.2026 23:59;1200,5\n01.04.2026 00:01;30\n",
        b"time,rps\n3/31/2026 11:59 PM,1200.5\n4/1/2026 12:01 AM,30\n",
        b"time,rps\n31 Mar 2026 23:59,1200.5\n1 April 2026 0:01,30\n",
        b"date,time,rps\n2026-03-31,23:59,1200.5\n2026-04-01,00:01,30\nTotal,,1230.5\n",
        b"time,rps\n0 days 23:59:00,1200.5\n1 days 00:01:00,30\n",
        b"time,rps\n0s,1200.5\n2 min,30\n",
        b"Times in seconds\ntime,rps\n0,1200.5\n120,30\n",
        b"Zeit;Anfragen pro Minute\n09h00;72 030\n09h02;1 800\n",
        b"time,rps\n09:01,1200.5\n09:00,1200.5\n09:03,30\n09:02,30\n",
        b",time,rps\n0,0,1200.5\n1,2,30\n",
    ],
)
def test_the_same_demand_however_it_was_saved(data):
    assert read_curve(data) == [1200.5, 1200.5, 30, 30]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "at least two rows"),
        (b"time;rate\n0;1,200\n1;30", "Line 2: 1,200 could be thousands"),
        (b"time,rate\n0,5\n1,-5", "Line 3: '-5' is not a number"),
        (b"time,rate\n0,5\n1,", "Line 3: '' is not a number"),
        (b"time,rate\n0,5\n0,6", "Lines 2 and 3 have the same time"),
        (b"time,rate\n31/31/2026,5\n02/02/2026,6", "Line 2: '31/31/2026' is not a time"),
        (b"time,rate\n11:00,5\n12:00,6\n1:00,7", "Line 4: 1:00 could be earlier that day"),
        (b'time,rate,host\n0,5,a\n1,5,"b\n2,6,c', "quote on line 3"),
        (b"reads/s,writes/s\n1,5\n2,6", "2 columns"),
        (b"reads,writes\n1,5\n3,6\n2,7", "Column 1 is not in order"),
        (b"rpm\nn/a\n5\n6", "Line 2: 'n/a' is not a number"),
        (b"day,rate\n0,5\n400,6", "limit of 31 days"),
        (b"time,rate\n0,5\n#REF!,6\n2,7", "Line 3"),
        (b"minute,rate\n0,\n1,", "no column of requests"),
        (b"minute,rps\n58,1\n59,2\n0,3", "Line 4: 0 could come before the rows above"),
        (b"0 100\n1 200", "Part the columns with commas"),
        (b"1,000\n2,000", "Line 1 could be one number or two"),
        (b"a,b,c\n0,5,1\n1,6,1", "3 columns"),
    ],
)
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(FileError, match=cause):
        read_curve(data)


@pytest.mark.parametrize(
    "layout",
    [
        "22:00,{}\n23:00,{}\n00:00,{}\n01:00,{}",
        "10 PM,{}\n11pm,{}\n12 am,{}\n1 a.m.,{}",
        "hour,rps\n22,{}\n23,{}\n0,{}\n1,{}",
        "22h,{}\n23h,{}\n0h,{}\n1h,{}",
        "date,hour,rps\n2026-03-31,22,{}\n2026-03-31,23,{}\n2026-04-01,0,{}\n2026-04-01,1,{}",
    ],
)
def test_times_of_day_run_past_midnight(layout):
    curve = read_curve(layout.format(100, 1000, 100, 500).encode())
    assert curve == [100] * 60 + [1000] * 60 + [100] * 60 + [500] * 60


def test_a_rate_counts_for_as_long_as_it_holds():
    assert read_curve(b"seconds,rate\n0,100\n54,1100\n60,10\n120,10") == [200, 10, 10]


@pytest.mark.parametrize(
    ("data", "answer", "curve"),
    [
        (b"time;rate\n0;1.200\n1;1.300", {"decimal": ","}, [1200, 1300]),
        (b"minute,RequestCount\n0,120\n2,240", {"rate_unit": "row"}, [1, 1, 2, 2]),
        (b"minute,requests per tick\n0,60\n1,120", {"rate_unit": "minute"}, [1, 2]),
        (b"Requests per minute\n\ntime,value\n0,60\n1,120", {"rate_unit": "minute"}, [1, 2]),
        (b"Hour,Requests\n0,3600\n1,7200", {"rate_unit": "row"}, [1] * 60 + [2] * 60),
        (b"date,hits\n2026-01-01,86400\n2026-01-02,0", {"rate_unit": "day"}, [1] * 1440 + [0] * 1440),
        (b"Label,ConsumedWriteCapacityUnits\n09:00,60\n09:01,120", {"rate_unit": "row"}, [1, 2]),
        (b"Sekunde;rps\n0;1\n60;2", {"time_unit": "second"}, [1, 2]),
        (b"time (m),rps\n0,1\n1,2", {"time_unit": "minute"}, [1, 2]),
        (b"time,rps\n43200,1\n43260,2", {"time_unit": "second"}, [1, 2]),
        (b"time,rps\n0.375,1\n0.3756944444,2", {"time_unit": "day"}, [1, 2]),
        (b"time,rps\n01/02/2026,5\n02/02/2026,6", {"date_order": "day-first"}, [5] * 1440 + [6] * 1440),
        ("Zeit,Größe\n0,1\n1,2".encode("cp1252"), {"encoding": "cp1252"}, [1, 2]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_doubt_is_a_question_that_an_option_answers(data, answer, curve):
    with pytest.raises(QuestionError) as doubt:
        read_curve(data)
    assert [doubt.value.option] == list(answer)
    assert read_curve(data, CurveOptions(**answer)) == curve
