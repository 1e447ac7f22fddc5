"""The letters before a document's number, such as INV and CN. They may be all that tells a credit from a charge."""

from __future__ import annotations

import re

from chinchilla_xl.core.errors import listed
from chinchilla_xl.workbooks.bills.bill import Bill
from chinchilla_xl.workbooks.bills.columns import INVOICE
from chinchilla_xl.workbooks.tables.headers import in_words

# The name of the column that holds them.
SERIES = "Series"
_NUMBER = re.compile(r"^\W*(?:\d+[-/ ])?([A-Z]{1,6})[-/_ #.]*\d[-/.\d]*$")
_OF_INVOICES = {"", "I", "IN", "INV", "SI", "SINV", "PI", "PINV", "BILL", "RE", "RG", "F", "FA"}
_OF_CREDITS = {"CN", "CM", "CR", "CRN", "SCN", "PCN", "CRED", "CREDIT", "REFUND", "GS", "AV", "NC"}


def add_series(bill: Bill) -> None:
    """It needs an answer if it is a credit's, or if one vendor has several and nothing shows which are invoices."""
    charges = bill.charges
    found = {
        title: bill.labels[title].str.upper().str.extract(_NUMBER, expand=False).fillna("")
        for title in bill.labels.columns
    }
    titles = [title for title in found if found[title].isin(_OF_CREDITS).any()]
    titles += [title for title in found if INVOICE.fullmatch(in_words(title)) and found[title].any()]
    if not titles or bill.title(SERIES) or bill.is_ours:
        return
    series = bill.labels[SERIES] = found[titles[0]]
    is_signed = bill.is_ledger or (charges["amount"] < 0).any()
    is_mixed = series.groupby(charges["issuer"]).transform("nunique") > 1
    is_doubted = series.isin(_OF_CREDITS) | (is_mixed & ~series.isin(_OF_INVOICES) & (not is_signed))
    if len(doubted := series[is_doubted & (charges["amount"] > 0)].unique()):
        bill.doubted[SERIES] = (
            f"Column {titles[0]} has numbers that start with {listed(doubted[:5])}, which may be credit notes."
            f" Their letters are read as a column named {SERIES}."
        )
