' The ribbon's buttons. Python decides what each does, and this takes the steps of steps.py for it.
Option Explicit

Private isWaiting As Boolean

Public Sub ChinchillaPress(ByVal control As Object)
    Dim bookName As String, folder As String, sheetName As String
    If isWaiting Then
        If Not Agrees("The last button is still working. Stop it?") Then Exit Sub
    End If
    If Not ActiveWorkbook Is Nothing Then
        bookName = ActiveWorkbook.Name
        folder = ActiveWorkbook.Path
        sheetName = ActiveSheet.Name
    End If
    AllowRetry
    TakeSteps "press", Array(control.ID, bookName, folder, sheetName)
End Sub

' Excel calls this each second while a command runs.
Public Sub ChinchillaPoll()
    If isWaiting Then TakeSteps "proceed", Array(True)
End Sub

Public Sub ChinchillaWhy(ByVal control As Object)
    On Error GoTo noCell
    Tell CStr(CHINCHILLA_WHY(ActiveCell))
    Exit Sub
noCell:
    Tell "Select a cell first."
End Sub

Private Sub TakeSteps(ByVal entry As String, ByVal arguments As Variant)
    Dim task As Variant
    isWaiting = False
    On Error GoTo failed
    Application.StatusBar = False
    task = CallPython(entry, arguments, "$presses")
    Do Until task(0) = "done" Or task(0) = "wait"
        task = CallPython("proceed", Array(ResultOf(task)), "$presses")
    Loop
    If task(0) = "wait" Then
        Application.OnTime Now + TimeSerial(0, 0, 1), "'" & Replace(ThisWorkbook.Name, "'", "''") & "'!ChinchillaPoll"
        Application.StatusBar = task(1)
        isWaiting = True
    End If
    Exit Sub
failed:
    Tell "Python did not answer: run 'chinchilla-xl addin check' in a terminal. " & Err.Description
End Sub

' False if the user cancelled the step, or if Excel could not take it.
Private Function ResultOf(ByVal task As Variant) As Variant
    Dim typed As String
    On Error GoTo failed
    ResultOf = True
    Select Case task(0)
    Case "say"
        Tell task(1)
    Case "choose"
        typed = InputBox(task(1), BOX_TITLE)
        If typed = "" Then ResultOf = False Else ResultOf = typed
    Case "type"
        ResultOf = Application.InputBox(Prompt:=task(1), Title:=BOX_TITLE, Type:=2)
    Case "pick"
        ResultOf = Application.GetOpenFilename(Title:=task(1), MultiSelect:=True)
    Case "save as"
        ResultOf = Application.GetSaveAsFilename(task(1), task(2), 1, "Save the new workbook as")
    Case "copy"
        ActiveWorkbook.SaveCopyAs task(1)
    Case "open"
        Workbooks.Open task(1)
    Case "list"
        ShowList task
    End Select
    Exit Function
failed:
    Tell "Excel could not " & task(0) & " " & task(1) & ". " & Err.Description
    ResultOf = False
End Function

Private Sub ShowList(ByVal task As Variant)
    Dim page As Object, r As Long
    Set page = Workbooks.Add.Worksheets(1)
    For r = 1 To UBound(task)
        page.Cells(r, 1).Value2 = AsConstant(task(r))
        page.Cells(r, 1).Font.Bold = Left(task(r), 1) <> " "
    Next r
    page.Parent.Saved = True
End Sub
