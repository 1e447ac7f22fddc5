Option Explicit

Private WithEvents host As Application

' Excel takes help only while a workbook is showing, which may not be so when it starts.
Private Sub Workbook_Open()
    Set host = Application
    OfferHelp
End Sub

Private Sub host_WorkbookActivate(ByVal Wb As Workbook)
    OfferHelp
End Sub

Private Sub OfferHelp()
    On Error GoTo later
    RegisterHelp
    Set host = Nothing
later:
    ThisWorkbook.Saved = True
End Sub
