' Calls Python through xlwings' DLL. The interpreter is fixed here, and never read from a workbook.
' Built with: $record
Option Explicit
Option Private Module

Private Declare PtrSafe Function LoadLibraryW Lib "kernel32" (ByVal path As LongPtr) As LongPtr
#If Win64 Then
Private Const DLL_NAME As String = "$dll64"
Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "$dll64" (ByRef server As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
#Else
Private Const DLL_NAME As String = "$dll32"
Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "$dll32" (ByRef server As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
#End If

Private Const RETRY_SECONDS As Long = 30
Private Const SLOW_SECONDS As Long = 10
Private server As Object
Private startFailure As String
Private failedAt As Date
Private failedSlowly As Boolean

' The brackets pass by value. By reference, COM would carry every range back again.
Public Function CallPython(ByVal functionName As String, ByVal arguments As Variant, Optional ByVal moduleName As String = "$module") As Variant
    If Not server Is Nothing Then
        On Error Resume Next
        CallPython = server.CallUDF((moduleName), (functionName), (arguments))
        If Err.Number = 0 Then Exit Function
        ' Python may have been closed: connect again.
        On Error GoTo 0
    End If
    Connect
    CallPython = server.CallUDF((moduleName), (functionName), (arguments))
End Function

Public Sub AllowRetry()
    startFailure = ""
End Sub

Private Sub Connect()
    Dim began As Date
    Set server = Nothing
    ' Excel waits while Python starts. So no cell repeats a quick failure at once, or a slow one unasked.
    If startFailure = "" Or (Not failedSlowly And SecondsSince(failedAt) > RETRY_SECONDS) Then
        began = Now
        startFailure = StartPython()
        failedAt = Now
        failedSlowly = SecondsSince(began) > SLOW_SECONDS
        If startFailure <> "" And failedSlowly Then startFailure = "To try again, run the macro ChinchillaRetry. " & startFailure
    End If
    If startFailure <> "" Then Err.Raise 1000, , startFailure
End Sub

Private Function SecondsSince(ByVal moment As Date) As Double
    SecondsSince = CDbl(Now - moment) * 86400#
End Function

Private Function StartPython() As String
    Dim dllPath As String, started As Variant
    dllPath = $dll_folder & "\" & DLL_NAME
    If InStr(1, Application.Path, "$store_folder", vbTextCompare) > 0 Then
        StartPython = $store_excel
    ElseIf LoadLibraryW(StrPtr(dllPath)) = 0 Then
        StartPython = "Cannot load " & dllPath & "."
    ElseIf XLPyDLLActivateAuto(started, $command, 1) <> 0 Then
        StartPython = CStr(started)
    Else
        Set server = started
    End If
End Function
