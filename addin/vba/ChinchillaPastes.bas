' The two pastes of values that the Approval sheet describes. No other button changes the open workbook.
Option Explicit

Private Const REFUSED As Long = 1001

Public Sub ChinchillaApprove(ByVal control As Object)
    Dim source As Object, target As Object, newRow As Object, question As String
    On Error GoTo failed
    Set source = Needed("to_record")
    Set source = Calculated("to_approve")
    Set target = Needed("approved")
    ' Find the room in the history first, so that a refusal changes nothing.
    Set newRow = NextRow()
    question = "Approve " & ActiveWorkbook.Name & " as it stands?"
    If Application.WorksheetFunction.Count(target) > 0 Then question = question & " This replaces its approval."
    If Not Confirmed(question) Then Exit Sub
    PasteValues source, target
    Set source = Calculated("to_record")
    If Not IsRecorded(source, newRow) Then PasteValues source, newRow
    Tell "Approved. Save the workbook to keep it."
    Exit Sub
failed:
    Tell Err.Description
End Sub

Public Sub ChinchillaClose(ByVal control As Object)
    Dim source As Object, newRow As Object
    On Error GoTo failed
    If Application.WorksheetFunction.Count(Needed("approved")) = 0 Then Refuse "Approve it before you close a month."
    Set source = Calculated("to_record")
    Set newRow = NextRow()
    If IsRecorded(source, newRow) Then Refuse "Nothing has changed since the history's last row. Enter the month's actuals first."
    If Not Confirmed("Add the forecast of " & ActiveWorkbook.Name & " to its history?") Then Exit Sub
    PasteValues source, newRow
    Tell "The history has a new row. Save the workbook to keep it."
    Exit Sub
failed:
    Tell Err.Description
End Sub

Private Sub Refuse(ByVal reason As String)
    Err.Raise REFUSED, , reason
End Sub

' The status line comes with the question, so that nobody approves a plan without seeing its problems.
Private Function Confirmed(ByVal question As String) As Boolean
    Confirmed = Agrees(question & " Undo cannot take it back." & vbLf & vbLf & StatusLine())
End Function

Private Function StatusLine() As String
    StatusLine = CStr(Needed("master_check").Value2)
End Function

' Nothing, if the name or its cells are gone.
Private Function Named(ByVal rangeName As String) As Object
    On Error Resume Next
    Set Named = ActiveWorkbook.Names(rangeName).RefersToRange
End Function

Private Function Needed(ByVal rangeName As String) As Object
    Dim found As Object
    If ActiveWorkbook Is Nothing Then Refuse $no_workbook
    Set found = Named(rangeName)
    If found Is Nothing Then Refuse ActiveWorkbook.Name & " has no range named " & rangeName & ". This button is for a plan or a portfolio. If it is one, choose Upgrade first."
    Set Needed = found
End Function

' While an input is unusable the live cells are empty, and pasting them would wipe the approval.
Private Function Calculated(ByVal rangeName As String) As Object
    Dim usable As Variant
    Set Calculated = Needed(rangeName)
    Application.Calculate
    usable = Needed("inputs_ok").Value2
    If VarType(usable) <> vbBoolean Then usable = False
    If Not usable Then Refuse "Mend this first: " & StatusLine()
End Function

' The row of the history after the last that holds anything.
Private Function NextRow() As Object
    Dim history As Object, r As Long
    Set history = Needed("history")
    r = history.Rows.Count
    Do While r > 1 And Application.WorksheetFunction.CountA(history.Rows(r)) = 0
        r = r - 1
    Loop
    If r = history.Rows.Count Then Refuse "The history is full. Choose Upgrade, which adds empty rows to it."
    Set NextRow = history.Rows(r + 1)
End Function

Private Function IsRecorded(ByVal source As Object, ByVal newRow As Object) As Boolean
    Dim live As Variant, last As Variant, c As Long
    live = source.Value2
    last = newRow.Offset(-1, 0).Resize(1, UBound(live, 2)).Value2
    For c = 1 To UBound(live, 2)
        If VarType(live(1, c)) = vbDouble And VarType(last(1, c)) = vbDouble Then
            If Abs(live(1, c) - last(1, c)) >= $no_change Then Exit Function
        ElseIf CStr(live(1, c)) <> CStr(last(1, c)) Then
            Exit Function
        End If
    Next c
    IsRecorded = True
End Function

Private Sub PasteValues(ByVal source As Object, ByVal target As Object)
    Dim contents As Variant, r As Long, c As Long
    If source.Rows.Count <> target.Rows.Count Or source.Columns.Count <> target.Columns.Count Then
        Refuse "Rows or columns were added or deleted on " & target.Worksheet.Name & ", so its figures no longer fit. Undo that, or choose Upgrade."
    End If
    contents = source.Value2
    For r = 1 To UBound(contents, 1)
        For c = 1 To UBound(contents, 2)
            If IsError(contents(r, c)) Then Refuse "Mend the error in " & source.Worksheet.Name & "!" & source.Cells(r, c).Address(False, False) & " first."
            contents(r, c) = AsConstant(contents(r, c))
        Next c
    Next r
    target.Value2 = contents
End Sub
