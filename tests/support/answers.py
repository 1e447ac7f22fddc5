"""Plans and their answers, by brute force and quadrature."""

from support import CONTRACT_EXAMPLE, FLAT, SERVED, WORKED_EXAMPLE

_COSTED = ("params", "tokens", "loss", "serve_cost")
COSTED = [
    (inputs, dict(zip(_COSTED, figures, strict=True)))
    for inputs, *figures in (
        (SERVED | FLAT, 1.07039251e11, 6.50688467e12, 1.93036529, 7_175_900.44),
        (SERVED, 1.00854886e11, 7.17002148e12, 1.93034077, 6_685_400.42),
        (SERVED | {"speed": 0}, 1.47616537e11, 5.53194903e12, 1.92555136, 4_964_291.69),
        (SERVED | {"speed": 100}, 5.14955944e10, 1.08981113e13, 1.94337027, 9_666_866.86),
        (
            SERVED | {"output_tokens": 0.25e12, "input_length": 32_000, "output_length": 1000, "speed": 50},
            1.15600437e11,
            6.24027327e12,
            1.92916981,
            6_717_684.46,
        ),
        (SERVED | {"serve_gpu": "H200", "serve_price": 2.95}, 1.16182619e11, 6.56915450e12, 1.92824027, 5_947_249.14),
        (SERVED | {"sparsity": 16, "precision": "fp8"}, 2.16354847e10, 1.95849679e13, 1.92154119, 10_000_216.7),
        (SERVED | {"context_length": 65_536}, 9.19057128e10, 3.89482127e12, 1.94304444, 5_931_543.41),
        (SERVED | {"unique_tokens": 1e12}, 1.03596738e11, 6.85629220e12, 1.93383116, 6_921_856.25),
        (SERVED | WORKED_EXAMPLE, 7.99117762e10, 4.99974575e12, 1.94222425, 4_965_296.39),
    )
]

DESIGN = (9.48903645e10, 1.33338685e13)
APPROVED = CONTRACT_EXAMPLE | {"approved_params": DESIGN[0], "approved_tokens": DESIGN[1]}
HALF_COMMITTED = {
    "gpus": 1024,
    "contract_gpus": 512,
    "contract_price": 2.2,
    "contract_end": "2028-01-31",
    "growth": 0.05,
}
_FINANCED = ("params", "tokens", "limited_by", "serve_cost", "idle_cost", "total_cost", "budget_cash")
FINANCED = [
    (inputs, dict(zip(_FINANCED, figures, strict=True)))
    for inputs, *figures in (
        (CONTRACT_EXAMPLE, *DESIGN, "deadline", 29_587_656, 19_141_207, 79_004_690, 41_082_679),
        (
            CONTRACT_EXAMPLE | {"contract_price": 1.8, "contract_upfront": 6_709_248},
            *DESIGN,
            "deadline",
            29_587_656,
            19_141_207,
            79_004_690,
            42_409_783,
        ),
        (APPROVED | {"mfu": 0.22}, *DESIGN, "approval", 29_956_951, 14_399_986, 80_286_361, 40_902_605),
        (APPROVED | {"users": 1_200_000}, *DESIGN, "approval", 88_762_967, 13_245_805, 132_284_599, 41_082_679),
        (
            APPROVED | {"approved_params": 7e10, "approved_tokens": 1e11},
            7e10,
            1e11,
            "approval",
            18_644_546,
            40_778_812,
            64_960_982,
            41_870_625,
        ),
        (SERVED | {"budget_end": "2028-01-31"}, 1.19329434e11, 8.02850522e12, "budget", 8_327_114, 0, 25_966_887, 20e6),
        (
            SERVED | {"gpus": 1024, "deadline": "2027-06-01"},
            7.79774743e10,
            6.05946926e12,
            "deadline",
            4_814_317,
            0,
            13_514_221,
            13_514_221,
        ),
        (SERVED | {"deadline": "2027-06-01"}, 1.00854886e11, 7.17002148e12, "budget", 6_685_400, 0, 20e6, 20e6),
        (SERVED | HALF_COMMITTED, 8.94828329e10, 6.62550869e12, "budget", 5_463_358, 5_008_135, 20e6, 20e6),
    )
]

QUARTER_FIELDS = ("experiments_cost", "train_cost", "serve_cost", "idle_cost", "cash", "revenue")
QUARTERS = {
    "2027-02-01": (8_291_942, 894_566, 0, 0, 10_294_393, 0),
    "2027-05-01": (0, 9_496_166, 0, 0, 10_641_395, 0),
    "2027-08-01": (0, 6_193_152, 345_979, 2_957_036, 10_348_260, 715_691),
    "2027-11-01": (0, 0, 1_165_945, 8_330_221, 9_798_632, 2_411_873),
    "2028-02-01": (0, 0, 1_435_778, 7_853_950, 9_585_618, 2_970_048),
    "2028-05-01": (0, 0, 2_595_816, 0, 2_898_282, 3_822_500),
}

# The monthly model, month by month. All hold to 1e-6.
_MONTHLY = ("params", "serve_cost", "idle_cost", "total_cost", "budget_cash", "npv")


def _monthly(*figures, **others):
    return dict(zip(_MONTHLY, figures, strict=False)) | others


MORE_CONTRACTS = {
    "Second tranche": {"gpus": 256, "price": 1.9, "start": "2027-11-01", "end": "2028-10-31"},
    "Last year's": {"gpus": 128, "price": 1.5, "start": "2026-02-01", "end": "2029-01-31", "upfront": 2e6},
}
BLACKWELL = {"gpu": "B200", "gpus": 128, "price": 4.2, "start": "2027-10-01", "end": "2029-09-30"}
BLACKWELL |= {"upfront": 1e6, "paid": "2027-06-15"}
TYPED_MONTHS = [
    {"month": "2027-12-01", "demand_factor": 2, "other_costs": 500_000},
    {"month": "2028-06-01", "price_factor": 1.3},
]
BY_SEAT = {name: value for name, value in APPROVED.items() if not name.startswith("list_price")} | {"user_price": 4}
_ON_DEMAND = SERVED | {"price": 2.95}
# By name: the inputs of plan(), and some of its results.
YEARS = {
    "a year": (
        CONTRACT_EXAMPLE,
        _monthly(DESIGN[0], 29_587_656, 19_141_207, 79_004_690, 41_082_679, -33_376_274, tokens=DESIGN[1]),
    ),
    "post-training and a launch": (
        CONTRACT_EXAMPLE | {"post_training": 0.2, "launch_days": 30},
        _monthly(8.46334715e10, 25_626_234, 22_632_444, 75_437_929, 41_082_679, -30_455_227),
    ),
    "idle hours reused": (
        CONTRACT_EXAMPLE | {"idle_reused": 0.5},
        _monthly(DESIGN[0], 29_587_656, 9_570_604, 69_434_087, 35_439_051, -24_632_429),
    ),
    "three contracts": (
        CONTRACT_EXAMPLE | {"budget": 50e6, "contracts": MORE_CONTRACTS},
        _monthly(9.85147814e10, 29_087_185, 22_526_772, 83_440_094, 43_838_570, -36_264_798),
    ),
    "a serving contract": (
        APPROVED | {"serve_gpu": "B200", "serve_price": 5.5, "contracts": {"Blackwell": BLACKWELL}},
        _monthly(DESIGN[0], 17_196_374, 23_034_839, 70_507_040, 43_678_659, -26_799_742),
    ),
    "typed months": (
        APPROVED | {"by_month": TYPED_MONTHS},
        _monthly(DESIGN[0], 30_232_675, 18_749_615, 79_758_117, 41_582_679, -33_313_320),
    ),
    "seats": (
        BY_SEAT,
        _monthly(DESIGN[0], 29_587_656, 19_141_207, 79_004_690, 41_082_679, 17_749_111, revenue=106_823_615),
    ),
    "a budget that ends inside a month": (
        _ON_DEMAND | {"budget_end": "2027-08-14"},
        _monthly(1.27731391e11, 9_110_606, 0, 28_889_179, 20e6),
    ),
    "caching": (_ON_DEMAND | {"cached_share": 0.9}, _monthly(1.14759980e11, 5_516_299, 0, 20e6, 20e6)),
    "a tuned fleet": (
        _ON_DEMAND | {"sparsity": 16, "precision": "fp8", "tuned_fleet": "yes"},
        _monthly(3.66340986e10, 7_611_007, 0, 20e6, 20e6),
    ),
    "one replica": (
        _ON_DEMAND | {"budget": 3e5, "input_tokens": 8e9, "output_tokens": 2e9},
        _monthly(2.61993158e10, 51_684, 0, 3e5, 3e5),
    ),
}
# Scenarios of CONTRACT_EXAMPLE, by name: what each changes, and some figures of its row.
SCENARIOS = {
    name: (changes, dict(zip(_MONTHLY[1:], figures, strict=True)) | others)
    for name, changes, others, *figures in (
        ("Slow", {"mfu": 0.22}, {}, 29_956_951, 14_399_986, 80_968_179, 41_584_423, -35_337_959),
        (
            "Slow, with demand on time",
            {"mfu": 0.22, "demand_start": "2027-09-30"},
            {"revenue": 44_065_114},
            *(28_977_832, 14_097_434, 79_506_434, 41_584_423, -35_019_472),
        ),
    )
}

API_BILL = {
    "start_date": "2027-02-01",
    "price": 2.95,
    "api_bill": 400_000,
    "demand_start": "2027-02-01",
    "growth": 0.04,
    "api_price_in": 0.75,
    "api_price_out": 4.5,
    "input_length": 2000,
    "output_length": 300,
    "cached_share": 0.5,
    "open_params": 70e9,
    "tuning_tokens": 20e9,
    "fixed_costs": 600_000,
    "service_costs": 75_000,
    "launch_days": 90,
}
API_BILL_TOKENS_IN = 1.43752107e13
# The first bill at which adapting, on 64 GPUs, and the API are worth the same.
BREAK_EVEN_BILL = 90_713
_APPROACH = ("serve_cost", "api_cost", "total_cost", "present_value")
# By approach: the inputs of plan(), and some of its results.
APPROACHES = {
    name: (API_BILL | {"approach": name} | inputs, dict(zip(_APPROACH, figures, strict=True)) | others)
    for name, inputs, others, *figures in (
        ("api", {}, {}, 0, 15_633_042, 15_633_042, 14_024_607),
        ("adapt", {"gpus": 64}, {}, 4_279_157, 1_313_208, 7_782_197, 7_123_865),
        ("train", {"budget": 12e6, "gpus": 512}, {"params": 5.01886679e10}, 2_517_873, 3_156_687, 12e6, 11_369_446),
    )
}
